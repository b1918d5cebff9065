import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Backlog } from '../../lib/video/backlog.js';
import { FrameTimer } from '../../lib/video/time.js';
import { upTo } from './support.js';

function liveTimes(stampOf, arrivalOf) {
  const timer = new FrameTimer();
  return upTo(600).map((i) => timer.timeOf(stampOf(i), { live: true }, 50 + arrivalOf(i)));
}

test("a live source's own stamps are kept through the network's jitter", () => {
  const times = liveTimes(
    (i) => 900 + i / 30,
    (i) => Math.ceil(i / 6) / 5,
  );
  times.forEach((time, i) => expect(time).toBeCloseTo(i / 30, 6));
});

test.each([5, 60])('stamps that claim 25 a second settle to the true %i', (rate) => {
  const times = liveTimes(
    (i) => i / 25,
    (i) => i / rate,
  );
  expect(times[599] - times[598]).toBeCloseTo(1 / rate, 6);
});

test('time rises whatever the stamps', () => {
  const stamps = fc.array(fc.option(fc.integer({ min: -1e6, max: 1e6 }), { nil: undefined }));
  const rises = fc.property(stamps, fc.boolean(), (all, live) => {
    const timer = new FrameTimer();
    const times = all.map((stamp, i) => timer.timeOf(stamp, { live }, i >> 1));
    return times.every((time, i) => (i === 0 ? time === 0 : time > times[i - 1]));
  });
  fc.assert(rises, { seed: 1 });
});

test.each([
  ['a hiccup of three seconds', (t) => (t > 5 && t < 8 ? 8 + t / 100 : t), 1 / 30, false],
  ['a day of drift', (t) => t * 1.0002, 100, false],
  ['a decoder a quarter too slow', (t) => t * 1.25, 1 / 30, true],
])('%s is a backlog or not', (_, arrivalOf, interval, expected) => {
  const backlog = new Backlog();
  const stamps = upTo(900).map((i) => i * interval);
  expect(stamps.some((stamp) => backlog.isTooLong(stamp, 50 + arrivalOf(stamp)))).toBe(expected);
});
