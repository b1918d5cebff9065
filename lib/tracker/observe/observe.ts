import { DESCRIBED, SCORE_STRIDE } from '../../model/index.js';
import type { HeldFrame } from '../../runtime/index.js';
import {
  boxAround,
  centreOf,
  coveredShare,
  mixBoxes,
  overlap,
  sizeOf,
  travelBetween,
  type Box,
  type Point,
} from '../../support/box.js';
import type { Random } from '../../support/random.js';
import { resizeOf } from '../associate/kalman.js';
import type { Observation } from '../associate/observation.js';
import { SETTINGS } from '../settings.js';
import type { Appearance } from './appearance.js';
import { NO_VECTOR } from './box-head.js';
import { coloursOf } from './colours.js';
import { withOffset, type Description } from './description.js';
import type { Detection } from './detections.js';
import { compensated } from './exposure.js';
import { localise, scoreNear, summit } from './localise.js';
import { Patch } from './patch.js';

/** What a search of one frame knows of its target. */
export interface Query extends Omit<Description, 'given' | 'recent'> {
  frame: HeldFrame;
  exposure: number;
  description: Float32Array;
  /** The caller's. */
  detections: Detection[];
  random: Random;
}

/** What one crop showed. */
export interface Observed {
  patch: Patch;
  observations: Observation[];
  /** What the box head would know each by, if it learns that as it goes. */
  descriptions: Map<Observation, Float32Array>;
  /** Whether the classifier has a second peak that is worth learning against. */
  rivalled: boolean;
}

type Candidate = Pick<
  Observation,
  'box' | 'detected' | 'kind' | 'objectness' | 'score' | 'quality'
>;

const isSame = (a: Box, b: Box): boolean => overlap(a, b) > SETTINGS.sameObject;

function cellOf(box: Box): Point {
  const { x, y } = centreOf(box);
  return { x: x / SCORE_STRIDE, y: y / SCORE_STRIDE };
}

/**
 * Every object in the crop around a box that might be the target, or be taken for it: the
 * classifier's peaks, whatever is at the box itself, and the detections of about its size.
 */
export async function observe(
  appearance: Appearance,
  around: Box,
  query: Query,
): Promise<Observed> {
  const { frame, random } = query;
  const { head, settings } = appearance;
  const centred = Patch.around(around, settings);
  const patch = settings.border === 'inside' ? centred.inside(frame) : centred;
  const sought = { description: query.description, random };
  const { scores: raw, detections: own, estimate } = await appearance.scan(frame, patch, sought);
  const prior = patch.boxInPatch(around);
  const size = { width: prior.width / SCORE_STRIDE, height: prior.height / SCORE_STRIDE };
  const { flag, peak, rival, scores } = localise(raw, cellOf(prior), size, settings.peaks);
  const scoreOf = (box: Box): number => scoreNear(scores, cellOf(box)) / settings.fullScore;
  const examine = async (guess: Box): Promise<Candidate> => {
    const found = await estimate(guess);
    const box = found ? withOffset(found.box, query.offset) : guess;
    const quality = found && head.dense ? found.quality : 0;
    return { box, quality, score: scoreOf(guess), objectness: 0 };
  };

  let candidates: Candidate[] = [];
  const add = (one: Candidate): void => {
    if (!candidates.some(({ box }) => isSame(box, one.box))) candidates.push(one);
  };
  const peaks = flag === 'absent' ? [] : flag === 'normal' ? [peak] : [peak, rival];
  for (const one of peaks) {
    const { x, y } = summit(raw, one);
    const place = { x: x * SCORE_STRIDE, y: y * SCORE_STRIDE };
    add(await examine(boxAround(place, prior.width, prior.height)));
  }

  const whole = { x: 1, y: 1, width: patch.side - 2, height: patch.side - 2 };
  const alike = ({ box }: Detection): boolean =>
    Math.abs(Math.log(sizeOf(box) / sizeOf(prior))) < Math.log(SETTINGS.sizeRatio) &&
    coveredShare(box, whole) > 0.999;
  // The caller's detector fills the gaps of this one, and moves no box that the network has drawn.
  const given = query.detections
    .map(({ box, score }) => ({ box: patch.boxInPatch(box), score: score * SETTINGS.sureObject }))
    .filter(({ box }) => ![...own, ...candidates].some((one) => overlap(one.box, box) > 0));
  const detections: Detection[] = [...own, ...given].filter(alike);
  const unmatched = new Set(detections);
  for (const one of candidates) {
    const [best] = [...unmatched].sort((a, b) => overlap(b.box, one.box) - overlap(a.box, one.box));
    if (!best || !isSame(best.box, one.box)) continue;
    Object.assign(one, { detected: best.box, objectness: best.score, kind: best.kind });
    unmatched.delete(best);
  }
  // The box head draws people who touch as one. The detector is believed if it is nearer the target's size.
  const isGroup = ({ box, detected }: Candidate): boolean =>
    !detected &&
    query.detectorTrust > SETTINGS.leastObject &&
    detections.some(
      (one) =>
        one.score > SETTINGS.sureObject &&
        coveredShare(one.box, box) > SETTINGS.cropCore &&
        resizeOf(prior, one.box) < resizeOf(prior, box),
    );
  candidates = candidates.filter((one) => !isGroup(one));
  // A faint detection that nothing else vouches for is mostly a part of an object, or clutter.
  const faint = (SETTINGS.leastObject + SETTINGS.sureObject) / 2;
  for (const { box, score: objectness, kind } of unmatched) {
    if (kind && objectness < faint) continue;
    const seen = head.dense ? await examine(box) : { box, quality: 0, score: scoreOf(box) };
    const agreement = overlap(seen.box, box);
    add(
      agreement > SETTINGS.sameObject
        ? { ...seen, detected: box, objectness, kind }
        : { box, score: seen.score, quality: seen.quality * agreement, objectness, kind },
    );
  }
  if (head.dense) {
    const expected = await examine(prior);
    if (!isGroup(expected)) add(expected);
  }

  const picture = patch.boxInPatch({ x: 0, y: 0, width: frame.width, height: frame.height });
  const remoteness = ({ box, score }: Candidate): number => {
    const { x, y } = travelBetween(prior, box);
    return Math.hypot(x, y) / sizeOf(prior) - 2 * score;
  };
  const kept = candidates
    .filter(({ box }) => coveredShare(box, picture) > 0)
    // The box head finds something wherever it is asked, which would vouch for any prediction.
    .filter(({ objectness, score }) => objectness > 0 || score > SETTINGS.leastObject)
    .sort((a, b) => remoteness(a) - remoteness(b))
    .slice(0, DESCRIBED);
  const described = await head.describe(head.dense ? kept.map(({ box }) => box) : []);
  const descriptions = new Map<Observation, Float32Array>();
  const observations = kept.map((one, i) => {
    const { signature = NO_VECTOR, texture = NO_VECTOR, description } = described.at(i) ?? {};
    const detected =
      one.detected &&
      patch.boxInFrame(
        mixBoxes(one.box, withOffset(one.detected, query.detectorOffset), query.detectorTrust),
      );
    const box = patch.boxInFrame(one.box);
    const colours = coloursOf(compensated(frame, query.exposure), box);
    const seen = { ...one, box, detected, signature, texture, colours };
    if (description) descriptions.set(seen, description);
    return seen;
  });
  return { patch, observations, descriptions, rivalled: peaks.length > 1 };
}

/** The observations of several crops, each object once. The earlier crop's is kept. */
export function distinctObservations(crops: Observed[]): Observation[] {
  const all = crops.flatMap(({ observations }) => observations);
  return all.filter((one, i) => !all.slice(0, i).some(({ box }) => isSame(box, one.box)));
}
