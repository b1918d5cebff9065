import { sum } from '../../support/numbers.js';
import { bestPairs } from './assignment.js';
import { type Overlaps, pairTable, reaches } from './overlaps.js';

/** HOTA is averaged over IoU thresholds of 0.05, 0.1, … 0.95. */
export const HOTA_THRESHOLDS = Array.from({ length: 19 }, (_, i) => 0.05 + i * 0.05);

/** At one threshold: the matched boxes, and the sum of their association scores. */
export interface HotaCount {
  matches: number;
  association: number;
}

/** The frames that two identities share, over the frames that either is on. */
function jaccard({ trueLengths, foundLengths }: Overlaps, a: number, b: number, shared: number) {
  return shared / (trueLengths[a] + foundLengths[b] - shared);
}

/** For each pair of identities, the frames that they might share, each weighted by their fit. */
function possibleMatches(clip: Overlaps): number[][] {
  const possible = pairTable(clip);
  for (const { truth, found, ious } of clip.frames) {
    const columnSums = found.map((_, j) => sum(ious.map((row) => row[j])));
    for (const [i, row] of ious.entries()) {
      const rowSum = sum(row);
      for (const [j, iou] of row.entries()) {
        if (iou > 0) possible[truth[i]][found[j]] += iou / (rowSum + columnSums[j] - iou);
      }
    }
  }
  return possible;
}

/** Higher order tracking accuracy (Luiten and others, 2021): a count for each threshold. */
export function hotaCounts(clip: Overlaps): HotaCount[] {
  const possible = possibleMatches(clip);
  const matches = clip.frames.flatMap(({ truth, found, ious }) => {
    const weights = truth.map((a, i) =>
      found.map((b, j) => jaccard(clip, a, b, possible[a][b]) * ious[i][j]),
    );
    return bestPairs(weights).map(([i, j]) => ({ a: truth[i], b: found[j], iou: ious[i][j] }));
  });
  return HOTA_THRESHOLDS.map((threshold) => {
    const kept = matches.filter(({ iou }) => reaches(iou, threshold));
    const shared = pairTable(clip);
    for (const { a, b } of kept) shared[a][b]++;
    const association = sum(kept.map(({ a, b }) => jaccard(clip, a, b, shared[a][b])));
    return { matches: kept.length, association };
  });
}
