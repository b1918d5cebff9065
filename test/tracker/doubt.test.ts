import { describe, expect, test } from 'vitest';
import { updateGallery } from '../../lib/tracker/associate/decision.js';
import { boxAt, follow, person } from './observations.js';

describe('when the followed object looks unlike the target for a second', () => {
  const identities = (early) => {
    const results = follow(50, (i) => [
      i > 20 && i <= 32 ? person(boxAt(100), 1, 0.15) : person(boxAt(100)),
      ...(i < 10 ? early() : []),
    ]);
    expect(results[26].belief.recent.likeness).toBeLessThan(0);
    expect(results.at(-1).status).toBe('tracking');
    return [19, 26, 49].map((frame) => results[frame].identity);
  };

  test('the identity rises as that begins and as it ends, if someone else has been seen', () => {
    expect(identities(() => [person(boxAt(140), 1.5, 0.3)])).toEqual([0, 1, 2]);
  });

  test('the identity stays if no one has', () => {
    expect(identities(() => [])).toEqual([0, 0, 0]);
  });
});

test('a poor view that the detector no longer sees is uncertain, unless it never saw the target', () => {
  const statusAfter = (objectness: number) =>
    follow(21, (i) => [
      i <= 20
        ? { ...person(boxAt(100)), objectness }
        : { ...person(boxAt(100), 0.9, 0.4), objectness: 0 },
    ]).at(-1).status;
  expect([0.7, 0].map(statusAfter)).toEqual(['uncertain', 'tracking']);
});

test('a target alone that comes back changed is claimed, unless it is a person or a vehicle', () => {
  const statusOf = (kind: string) =>
    follow(55, (i) =>
      (i <= 20 ? [person(boxAt(100))] : i <= 26 ? [] : [person(boxAt(130), 0.7, 0.5)]).map(
        (seen) => ({ ...seen, kind }),
      ),
    ).at(-1).status;
  expect(['other', 'person', 'vehicle'].map(statusOf)).toEqual([
    'tracking',
    'uncertain',
    'uncertain',
  ]);
});

test('a lookalike is remembered though its first view was poor', () => {
  const results = follow(6, (i) => [
    person(boxAt(100)),
    i < 3 ? person(boxAt(160), 1.4, 0.1) : person(boxAt(160), 0.2, 0.7),
  ]);
  expect(results[1].belief.gallery.lookalike).toBe(0);
  expect(results.at(-1).belief.gallery.lookalike).toBeGreaterThan(2);
});

test('without a training sample, only a former incumbent that is certain becomes the incumbent', () => {
  const { belief, decision } = follow(10, () => [person(boxAt(100))]).at(-1);
  const incumbent = (lastTrack: number, probability: number) =>
    updateGallery(
      {
        belief: { ...belief, gallery: { ...belief.gallery, track: undefined, lastTrack } },
        matches: [],
      },
      { ...decision, probability, trainingSample: undefined },
    ).gallery.track;
  expect([incumbent(1, 0.9), incumbent(1, 0.8), incumbent(2, 0.9)]).toEqual([
    1,
    undefined,
    undefined,
  ]);
});
