import { expect, test } from 'vitest';
import { isOnTarget, openDataset, readFrames } from '../../lib/eval/index.js';
import { readModelFile } from '../../lib/model/index.js';
import { firstBoxOf, restartBox, reviewFirstBox } from '../../lib/tracker/associate/first-box.js';
import { sharedData } from '../support/shared.js';
import { useEngine } from './support.js';

const opened = useEngine();
const { likelihood } = (await readModelFile()).config;
const FIRST = { x: 100, y: 100, width: 20, height: 50 };
const camera = { affine: [1, 0, 0, 0, 1, 0], variance: 0 } as const;

/** What is followed stays in the first box. The frame, of ten a second, in which the tracker starts again. */
function restartFrame(personAt, followedKind?: string) {
  const followed = { id: 1, unseen: 0, motion: { box: FIRST } };
  let firstBox = firstBoxOf(FIRST);
  for (let i = 1; i < 40; i++) {
    const box = { ...FIRST, ...personAt(i) };
    const matches = [{ track: { id: 2, motion: { box } }, seen: { box, kind: 'person' } }];
    const belief = { gallery: { kind: followedKind } };
    const review = reviewFirstBox(firstBox, { belief, matches }, followed, {
      camera,
      seconds: 0.1,
    });
    if (restartBox(review.contenders, likelihood)) return i;
    firstBox = review.firstBox;
  }
  return undefined;
}

const leaving = (i: number) => ({ x: 100 + 4 * i });

test('a person who walks out of a box on something undetected is taken for what it meant', () => {
  expect(restartFrame(leaving)).toBeLessThan(10);
});

test.for([
  ['what is followed is detected too', leaving, 'person'],
  ['they only pass through it', (i) => ({ x: 60 + 4 * i })],
  ['they are twice its height', (i) => ({ ...leaving(i), height: 100 })],
  ['they stay in it', () => ({})],
])('they are not if %s', ([, personAt, kind]) => {
  expect(restartFrame(personAt, kind)).toBeUndefined();
});

test('a real person who starts behind an occluder is followed under a new identity, from snapshots too', async (context) => {
  const { sequences } = await openDataset(sharedData(context, 'crowd'), { only: ['kitti-17'] });
  const sequence = sequences.find(({ name }) => name === 'kitti-17.3');
  const { engine } = opened;
  let [tracker, index] = [undefined, 0];
  for await (const frame of readFrames(sequence, { engine })) {
    if (tracker) {
      const twin = await engine.restore(await tracker.snapshot());
      expect(await twin.update(frame)).toEqual(await tracker.update(frame));
      await twin.close();
    } else tracker = await engine.track(frame, sequence.truth[0]);
    if (++index > 20) break;
  }
  expect(tracker.result).toMatchObject({ status: 'tracking', identity: 1 });
  expect(isOnTarget(sequence, 20, tracker.result.box)).toBe(true);
});
