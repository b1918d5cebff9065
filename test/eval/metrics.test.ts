import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compare, scoreOnePass, scoreVot } from '../../lib/eval/index.js';
import { pixelOverlap } from '../../lib/eval/metrics/pixel-overlap.js';
import { mean } from '../../lib/support/numbers.js';
import { pairedInterval } from '../../lib/eval/metrics/statistics.js';
import { uprightBoxOf } from '../../lib/eval/region.js';
import { startFrame } from '../../lib/eval/sequence.js';
import { box, range } from './fixtures.js';

const ON = box(100, 100, 20, 20);
const OFF = box(500, 500, 20, 20);
const PERFECT = 20 / 21;

const trial = (truth, boxes, extra = {}) => ({
  sequence: { name: 'a', truth, ...extra },
  runs: [{ steps: boxes.map((b) => (b && 'box' in b ? b : { box: b })) }],
});

describe('one pass', () => {
  test('overlap must pass a threshold, and distance may equal one', () => {
    const half = box(100, 100, 10, 20);
    const metrics = scoreOnePass([trial([ON, ON, ON], [ON, half, box(112, 116, 20, 20)])]);
    expect(metrics.curves.success.slice(9, 11)).toEqual([2 / 3, 1 / 3]);
    expect(metrics.curves.precision.slice(19, 21)).toEqual([2 / 3, 1]);
    expect(metrics.curves.normalisedPrecision.slice(24, 26)).toEqual([1 / 3, 2 / 3]);
  });

  test.for([
    ['got10k', undefined, 2 / 3, 2 / 3],
    ['pytracking', undefined, 2 / 4, 2 / 4],
    ['pytracking', 'UAV123', 2 / 4, 3 / 4],
    ['pysot', undefined, 1 / 4, 2 / 4],
  ])('the %s convention on %s', ([convention, benchmark, hits, precision]) => {
    const trials = [trial([ON, ON, null, ON], [OFF, ON, ON, OFF], { benchmark })];
    const metrics = scoreOnePass(trials, { convention });
    expect(metrics.success).toBeCloseTo(hits * PERFECT, 12);
    expect(metrics.precision).toBe(precision);
  });

  test('flagged frames are misses, except to got10k', () => {
    const trials = [trial([ON, ON], [ON, ON], { hidden: [false, true] })];
    const under = (convention) => scoreOnePass(trials, { convention }).normalisedPrecision;
    expect(['got10k', 'pytracking', 'pysot'].map(under)).toEqual([1, 0.5, 0.5]);
  });

  test('pytracking repeats the last box for an empty one, and NaN is a miss', () => {
    const trials = [trial([ON, ON, ON], [ON, box(0, 0, 0, 0), null])];
    expect(scoreOnePass(trials, { convention: 'pytracking' }).precision).toBe(2 / 3);
    expect(scoreOnePass(trials).precision).toBe(1 / 3);
  });

  test('sequences weigh the same, and are grouped by size and attribute', () => {
    const large = box(0, 0, 96, 96);
    const metrics = scoreOnePass([
      trial([ON, ON], [ON, OFF], { attributes: ['fast', 'dark'] }),
      trial(Array(50).fill(large), Array(50).fill(large), { attributes: ['fast'] }),
    ]);
    expect(metrics.precision).toBe(0.75);
    expect(metrics.small).toBeCloseTo(PERFECT / 2, 12);
    const brief = (groups) => groups.map(({ name, precision }) => [name, precision]);
    expect(brief(metrics.bySize)).toEqual([
      ['under 32 px', 0.5],
      ['96 px and over', 1],
    ]);
    expect(brief(metrics.byAttribute)).toEqual([
      ['dark', 0.5],
      ['fast', 0.75],
    ]);
    expect(metrics.offTarget).toBeUndefined();
  });

  test('off target, held and calibration', () => {
    const said = (b, status, confidence) => ({ box: b, status, confidence });
    const steps = [
      ON,
      said(ON, 'tracking', 1),
      said(OFF, 'tracking', 0.9),
      said(ON, 'tracking', 0.95),
      said(ON, 'uncertain', 0.5),
      said(OFF, 'lost', 0),
    ];
    const metrics = scoreOnePass([trial([ON, ON, ON, null, ON, ON], steps)]);
    expect(metrics).toMatchObject({ offTarget: 2 / 3, held: 1 / 4 });
    expect(
      metrics.calibration.map(({ from, frames, onTarget }) => [from, frames, onTarget]),
    ).toEqual([
      [0, 1, 0],
      [0.5, 1, 1],
      [0.9, 3, 1 / 3],
    ]);
  });

  test('a run of the wrong length is refused', () => {
    expect(() => scoreOnePass([trial([ON, ON], [ON])])).toThrow(/a has 1 steps, not 2/);
  });

  test('later starts halve the sequence and wait for the target', () => {
    const sequence = { truth: range(16).map((frame) => (frame === 4 ? null : ON)) };
    expect(range(5).map((start) => startFrame(sequence, start))).toEqual([0, 8, 5, 12, 2]);
  });
});

describe('the reset protocol', () => {
  const [START, FAILURE, SKIPPED] = ['start', 'failure', 'skipped'].map((event) => ({
    box: null,
    event,
  }));

  test('a failed segment is extended with zeros, and the last is not', () => {
    const steps = [
      START,
      ...Array(49).fill(ON),
      FAILURE,
      ...Array(4).fill(SKIPPED),
      START,
      ...Array(199).fill(ON),
    ];
    const metrics = scoreVot([trial(Array(255).fill(ON), steps)]);
    const expected = range(257, 100).map((n) => (n <= 200 ? (49 / (n - 1) + 1) / 2 : 49 / (n - 1)));
    expect(metrics.eao).toBeCloseTo(mean(expected), 12);
    expect(metrics).toMatchObject({ accuracy: 1, robustness: 100 / 255, failures: 1 });
  });

  test('accuracy leaves out the ten frames from a start', () => {
    const narrow = box(100, 100, 6, 20);
    const steps = [START, ...Array(9).fill(ON), narrow];
    expect(scoreVot([trial(Array(11).fill(ON), steps)]).accuracy).toBe(7 / 21);
  });

  test('pixel overlap is cut at the edge of the frame', () => {
    const [a, b] = [
      [0, 0, 9, 9],
      [0, 0, 19, 9],
    ];
    expect(pixelOverlap(a, b)).toBe(0.5);
    expect(pixelOverlap(a, b, { width: 10, height: 10 }, 1)).toBe(1);
    expect(pixelOverlap(a, [0, 0, 1e15, 1e15], { width: 19, height: 19 })).toBe(0.25);
  });

  test('pixel overlap is symmetric and within 0 and 1', () => {
    const region = fc.array(fc.double({ min: -50, max: 90, noNaN: true }), {
      minLength: 4,
      maxLength: 4,
    });
    const property = fc.property(region, region, (a, b) => {
      const value = pixelOverlap(a, b);
      return value >= 0 && value <= 1 && value === pixelOverlap(b, a);
    });
    fc.assert(property, { seed: 1 });
  });

  test('a rotated square starts from an upright one of its area', () => {
    const side = Math.sqrt(200) + 1;
    const { x, width, height } = uprightBoxOf([10, 0, 20, 10, 10, 20, 0, 10]);
    [10 - side / 2, side, side].forEach((value, i) =>
      expect([x, width, height][i]).toBeCloseTo(value, 9),
    );
  });
});

describe('the paired bootstrap', () => {
  test('pairing removes the spread between sequences', () => {
    const { low, high } = pairedInterval(range(20), range(20, 1), mean);
    expect(low).toBeCloseTo(1, 9);
    expect(high).toBeCloseTo(1, 9);
  });

  test('the interval is 1.96 standard errors to each side', () => {
    const noise = range(100).map((i) => (i % 2 ? 1 : -1));
    const { difference, low, high } = pairedInterval(Array(100).fill(0), noise, mean);
    expect(difference).toBe(0);
    expect(Math.abs(low + 0.196)).toBeLessThan(0.025);
    expect(Math.abs(high - 0.196)).toBeLessThan(0.025);
  });

  test('only like is compared with like', () => {
    const of = (name, convention) => scoreOnePass([trial([ON], [ON], { name })], { convention });
    expect(() => compare(of('a'), of('b'))).toThrow(/same sequences/);
    expect(() => compare(of('a'), of('a', 'pysot'))).toThrow(/same protocol and convention/);
  });
});
