import { expect, test, vi } from 'vitest';
import { Engine, type Box, type TrackResult } from '../../lib/index.js';
import { Runtime } from '../../lib/runtime/index.js';
import { overlap, shifted } from '../../lib/support/box.js';
import { advanced, NO_COVERAGE } from '../../lib/tracker/search/coverage.js';
import { proposalsOf, withProposals } from '../../lib/tracker/search/proposals.js';
import { plainClip } from './support.js';

const SCREEN = { width: 1280, height: 720 };
const [VANISHES, RETURNS, PATIENCE] = [4, 10, 15];
const clip = plainClip(RETURNS + PATIENCE);

/** A walker of 19 px in one corner of 720p, then nowhere, and then in the other corner. */
function staged(i: number) {
  const { data, width, height } = clip.frames[i];
  const corner = i < VANISHES ? { x: 0, y: 0 } : { x: 950, y: 470 };
  const screen = new Uint8Array(3 * SCREEN.width * SCREEN.height).fill(100);
  for (let y = 0; y < height && (i < VANISHES || i >= RETURNS); y++) {
    const row = data.subarray(3 * y * width, 3 * (y + 1) * width);
    screen.set(row, 3 * ((corner.y + y) * SCREEN.width + corner.x));
  }
  const frame = { ...SCREEN, data: screen, format: 'rgb', time: i / 10 } as const;
  return { frame, truth: shifted(clip.truth[i], corner) };
}

const holds = ({ status, box }: TrackResult, truth: Box) =>
  status === 'tracking' && overlap(box, truth) > 0.5;

test.for(['default', 'fast'])(
  'with %s, a small target that returns far away is soon found, from snapshots too',
  async (model, context) => {
    const engine = await Engine.open({ model, threads: 1 });
    const submit = vi.spyOn(Runtime.prototype, 'submit');
    context.onTestFinished(() => (submit.mockRestore(), engine.close()));
    const tracker = await engine.track(staged(0).frame, staged(0).truth);
    let found = false;
    for (let i = 1; i < RETURNS + PATIENCE && !found; i++) {
      const { frame, truth } = staged(i);
      const twin = await engine.restore(await tracker.snapshot());
      submit.mockClear();
      const result = await tracker.update(frame);
      const commands = submit.mock.calls.flatMap(([list]) => list);
      expect(commands.filter(({ op }) => op === 'crop').length).toBeLessThanOrEqual(2);
      expect(await twin.update(frame)).toEqual(result);
      expect(Buffer.from(await twin.snapshot()).equals(await tracker.snapshot())).toBe(true);
      await twin.close();
      found = i >= RETURNS && holds(result, truth);
    }
    expect(found).toBe(true);
  },
);

test('a target of no known kind is found again by its colours, with one crop a frame', async (context) => {
  const engine = await Engine.open({ model: 'fast', threads: 1 });
  const submit = vi.spyOn(Runtime.prototype, 'submit');
  context.onTestFinished(() => (submit.mockRestore(), engine.close()));
  const [here, there] = [100, 1100].map((x) => ({ x, y: x / 2, width: 20, height: 20 }));
  const frameAt = (i: number) => {
    const data = new Uint8Array(3 * SCREEN.width * SCREEN.height).fill(100);
    const { x, y } = i < 5 ? here : there;
    for (let at = 0; at < 400 && (i < 5 || i >= 25); at++) {
      const [u, v] = [at % 20, Math.floor(at / 20)];
      const colour = u < 10 === v < 10 ? [230, 40, 160] : [250, 220, 30];
      data.set(colour, 3 * ((y + v) * SCREEN.width + x + u));
    }
    return { ...SCREEN, data, format: 'rgb', time: i / 10 } as const;
  };
  const tracker = await engine.track(frameAt(0), here);
  for (let i = 1; i < 15; i++) await tracker.update(frameAt(i));
  submit.mockClear();
  for (let i = 15; i < 25; i++) await tracker.update(frameAt(i));
  const crops = submit.mock.calls.flatMap(([list]) => list).filter(({ op }) => op === 'crop');
  expect(crops.map(({ side }) => side)).toEqual(Array(10).fill([192, 128]).flat());
  for (let i = 25; i < 40; i++) await tracker.update(frameAt(i));
  expect(holds(tracker.result, there)).toBe(true);
});

const box = { x: 100, y: 100, width: 10, height: 20 };
const gallery = { kind: 'person', size: box } as const;

test('a proposal weighs less in another kind, size or colour than the target', () => {
  const found = [
    { box, kind: 'person', score: 0.5 },
    { box, kind: 'vehicle', score: 0.9 },
    { box: { ...box, width: 20, height: 40 }, kind: 'person', score: 0.9 },
    { box: { ...box, x: 300 }, kind: 'person', score: 0.9 },
  ] as const;
  const proposals = proposalsOf(found, 1, gallery, ({ x }) => (x === 300 ? 0.3 : 0.9));
  const [best, next] = withProposals([], proposals, () => true);
  expect(best.box).toBe(box);
  expect(best.weight).toBeGreaterThan(2 * next.weight);
});

test('an examined proposal goes with the camera, and is not new when it is proposed again', () => {
  const known = [box, { ...box, x: 1270 }].map((own) => ({
    box: own,
    weight: 1,
    age: 0,
    waited: 0,
    bystander: true,
  }));
  const camera = { affine: [1, 0, 50, 0, 1, 0], variance: 0 } as const;
  const { proposals } = advanced({ ...NO_COVERAGE, proposals: known }, camera, SCREEN);
  expect(proposals).toMatchObject([{ box: { x: 150 } }]);
  const found = [152, 400].map((x) => ({ box: { ...box, x }, score: 0.5 }));
  const [again, other] = withProposals(
    proposals,
    proposalsOf(found, 1, gallery, () => 1),
    () => true,
  );
  expect(again).toMatchObject({ box: { x: 152 }, waited: 1, bystander: true });
  expect(other.bystander).toBe(false);
  expect(other.waited).toBeGreaterThan(20);
});
