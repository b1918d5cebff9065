import { mean, sum } from '../../support/numbers.js';
import { bestPairs } from './assignment.js';
import { HOTA_THRESHOLDS, hotaCounts } from './hota.js';
import { type ObjectFrame, type Overlaps, overlapsOf, pairTable, reaches } from './overlaps.js';

/** Outweighs any overlap, so that a match of the frame before is kept if it can be. */
const CONTINUITY = 1000;

export interface ObjectClip {
  name: string;
  frames: ObjectFrame[];
}

export interface ObjectFigures {
  hota: number;
  /** HOTA's two factors: how well boxes are detected, and how well they are associated. */
  detA: number;
  assA: number;
  idf1: number;
  /** 1 less the errors for each true box, so it can be negative. */
  mota: number;
  /** MOTA's three kinds of error. */
  misses: number;
  falsePositives: number;
  idSwitches: number;
}

export interface ObjectMetrics extends ObjectFigures {
  byClip: (ObjectFigures & { name: string })[];
}

/** The CLEAR MOT counts (Bernardin and Stiefelhagen, 2008). */
function clearCounts({ frames }: Overlaps) {
  const latest = new Map<number, number>();
  let previous = new Map<number, number>();
  let [matches, switches] = [0, 0];
  for (const { truth, found, ious } of frames) {
    // As in TrackEval, an empty frame does not end the matches before it.
    if (truth.length === 0 || found.length === 0) continue;
    const weights = truth.map((a, i) =>
      ious[i].map((iou, j) =>
        reaches(iou) ? iou + (previous.get(a) === found[j] ? CONTINUITY : 0) : 0,
      ),
    );
    previous = new Map(bestPairs(weights).map(([i, j]) => [truth[i], found[j]]));
    matches += previous.size;
    for (const [a, b] of previous) {
      if ((latest.get(a) ?? b) !== b) switches++;
      latest.set(a, b);
    }
  }
  return { matches, switches };
}

/** The boxes that match when each true identity has one reported one (Ristani and others, 2016). */
function identityMatches(clip: Overlaps): number {
  const shared = pairTable(clip);
  for (const { truth, found, ious } of clip.frames) {
    truth.forEach((a, i) => found.forEach((b, j) => (shared[a][b] += Number(reaches(ious[i][j])))));
  }
  return sum(bestPairs(shared).map(([a, b]) => shared[a][b]));
}

function countsOf({ name, frames }: ObjectClip) {
  const clip = overlapsOf(frames);
  return {
    name,
    truth: sum(clip.trueLengths),
    found: sum(clip.foundLengths),
    identityMatches: identityMatches(clip),
    hota: hotaCounts(clip),
    ...clearCounts(clip),
  };
}

type Counts = ReturnType<typeof countsOf>;

function figuresOf(clips: Counts[]): ObjectFigures {
  const total = (of: (counts: Counts) => number) => sum(clips.map(of));
  const ratio = (part: number, whole: number) => part / Math.max(whole, 1);
  const [truth, found] = [total((c) => c.truth), total((c) => c.found)];
  const [matches, idSwitches] = [total((c) => c.matches), total((c) => c.switches)];
  const factors = HOTA_THRESHOLDS.map((_, t) => {
    const matched = total((c) => c.hota[t].matches);
    const association = total((c) => c.hota[t].association);
    return { detA: ratio(matched, truth + found - matched), assA: ratio(association, matched) };
  });
  return {
    hota: mean(factors.map(({ detA, assA }) => Math.sqrt(detA * assA))),
    detA: mean(factors.map(({ detA }) => detA)),
    assA: mean(factors.map(({ assA }) => assA)),
    idf1: ratio(2 * total((c) => c.identityMatches), truth + found),
    mota: truth > 0 ? (matches - (found - matches) - idSwitches) / truth : NaN,
    misses: truth - matches,
    falsePositives: found - matches,
    idSwitches,
  };
}

/** HOTA, IDF1 and MOTA by TrackEval's rules. The overall figures pool the boxes of all clips. */
export function scoreObjects(clips: readonly ObjectClip[]): ObjectMetrics {
  if (clips.length === 0) throw new RangeError('There are no clips to score');
  const counts = clips.map(countsOf);
  return {
    ...figuresOf(counts),
    byClip: counts.map((one) => ({ name: one.name, ...figuresOf([one]) })),
  };
}
