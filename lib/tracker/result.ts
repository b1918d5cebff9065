import { overlap, type Box, type Extent, type Point } from '../support/box.js';
import { sum } from '../support/numbers.js';
import { ranked, type Belief } from './associate/belief.js';
import type { Decision } from './associate/decision.js';
import { isNeighbour } from './associate/gallery.js';
import { confine, unpadded } from './observe/padding.js';
import { SETTINGS } from './settings.js';

export type Status = 'tracking' | 'uncertain' | 'lost';

/** An object in view that may be the target, other than the one being followed. */
export interface Alternative {
  box: Box;
  probability: number;
}

export interface TrackResult {
  /** Always finite. When the status is `lost` it is only a guess. */
  box: Box;
  status: Status;
  /** The chance, from 0 to 1, that the box is on the target. */
  confidence: number;
  /** How many times the target has been found again after being lost. */
  recoveries: number;
  /** Starts at 0, and rises whenever a `tracking` box may be on another object than the last one. */
  identity: number;
  /** The most probable first. */
  alternatives: Alternative[];
}

/** The latest result, and what has happened since the last one that was `tracking`. */
export interface Report {
  result: TrackResult;
  /** The track that was last reported as `tracking`. */
  claimed: number;
  /** Whether another object has since been a serious candidate, or could have come unseen. */
  contested: boolean;
  /** Whether others have been seen, and the followed track's recent appearance speaks against it. */
  unlike: boolean;
  lost: boolean;
  /** Consecutive frames in which the target was not visible. */
  missing: number;
}

export function firstReport(box: Box, confidence: number, claimed: number): Report {
  const status = confidence >= SETTINGS.claimFrom ? 'tracking' : 'uncertain';
  return {
    result: { box, status, confidence, recoveries: 0, identity: 0, alternatives: [] },
    claimed,
    contested: false,
    unlike: false,
    lost: false,
    missing: 0,
  };
}

/**
 * While there is no picture, or a stalled one, another object can take the target's place unseen.
 * Only a target that was at rest through a stall is taken for the same.
 */
export function afterOutage(report: Report, predicted: Belief): Report {
  const [{ displaced, unseen, motion }] = ranked(predicted);
  const { status, box } = report.result;
  const rested = status === 'tracking' && overlap(motion.box, box) > SETTINGS.sameObject;
  const missed = displaced && unseen > 2 * SETTINGS.appearanceMemory && !rested;
  return missed ? { ...report, contested: true } : report;
}

/** A target is `uncertain` for the frame in which it vanishes and the next, and `lost` from then on. */
export function nextReport(
  before: Report,
  { tracks, gallery, recent }: Belief,
  { best, probability, confidence, alternatives }: Omit<Decision, 'terms'>,
  { frame, inset }: { frame: Extent; inset: Point },
): Report {
  const inView = sum(tracks.map((one) => (one.observed ? one.probability : 0)));
  const shown = (box: Box): Box => unpadded(confine(box, frame), inset);
  const box = shown(best.motion.box);
  // A second box on the same object may take over from the first.
  const handedOver =
    before.result.status === 'tracking' &&
    overlap(box, before.result.box) > SETTINGS.sameObject &&
    !isNeighbour(gallery, best.id);
  const same = best.id === before.claimed || handedOver;
  const rivalled = alternatives.some(({ probability }) => probability >= SETTINGS.visibleFrom);
  const claims =
    !rivalled &&
    best.unseen === 0 &&
    confidence >= SETTINGS.claimFrom &&
    probability >= (same && !before.contested ? 1 / 2 : SETTINGS.changeFrom);
  const missing = claims || inView >= SETTINGS.visibleFrom ? 0 : before.missing + 1;
  const gone = missing > 2 || (missing > 0 && before.lost);
  // A track that slips onto another object first looks unlike the target, and then like it, as that is learned.
  const unlike = recent.likeness < 0 && gallery.neighbours.length > 0;
  const contested = before.contested || (rivalled && best.observed) || unlike !== before.unlike;
  // Another object than the one last claimed is only a guess, so it is an alternative too.
  const guessed =
    !claims && (gone || !same) && best.observed && probability >= SETTINGS.leastProbability;
  const offered = guessed ? [{ box: best.motion.box, probability }, ...alternatives] : alternatives;
  const { recoveries, identity } = before.result;
  return {
    result: {
      box,
      status: claims ? 'tracking' : gone ? 'lost' : 'uncertain',
      confidence,
      recoveries: recoveries + Number(claims && before.lost),
      identity: identity + Number(claims && (contested || !same)),
      alternatives: offered.map((one) => ({ ...one, box: shown(one.box) })),
    },
    claimed: claims ? best.id : before.claimed,
    contested: contested && !claims,
    unlike,
    lost: !claims && (before.lost || gone),
    missing,
  };
}
