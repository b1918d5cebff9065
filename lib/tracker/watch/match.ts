import { sizeOf, travelBetween, type Box } from '../../support/box.js';
import { assignPairs, pairChances, type Pair } from '../associate/assignment.js';
import { linkTerms, weigh, type LinkTerms, type Track } from '../associate/link.js';
import type { Observation } from '../associate/observation.js';
import { SETTINGS } from '../settings.js';
import { grown, spatialIndex } from './neighbours.js';
import { NOISE, WATCH } from './settings.js';

/** A track, with log-odds that are added to all its links. */
export type Candidate = Pick<Track, 'motion' | 'descriptor' | 'kind' | 'unseen'> & {
  prior: number;
};

/** Bounds the work where very many boxes lie together. */
const MOST_RIVALS = 16;

function nearest(indices: number[], to: Box, observations: Observation[]): number[] {
  if (indices.length <= MOST_RIVALS) return indices;
  return indices
    .map((j) => {
      const { x, y } = travelBetween(to, observations[j].box);
      return { j, distance: x * x + y * y };
    })
    .sort((a, b) => a.distance - b.distance)
    .slice(0, MOST_RIVALS)
    .map(({ j }) => j);
}

/** For each observation the index of its track, if any, by a joint assignment of nearby pairs. */
export function match(
  tracks: Candidate[],
  observations: Observation[],
  weights: Partial<LinkTerms>,
  isPossible: (track: number, seen: number) => boolean = () => true,
): Map<number, number> {
  const within = spatialIndex([...observations.keys()], (j) => observations[j].box);
  const pairs: Pair[] = [];
  tracks.forEach((track, i) => {
    const { box, covariance } = track.motion;
    const reach = WATCH.gate * Math.min(Math.sqrt(covariance[0]), 2 * sizeOf(box));
    const near = within(grown(box, reach)).filter((j) => isPossible(i, j));
    for (const j of nearest(near, box, observations)) {
      const seen = observations[j];
      const terms = linkTerms({ ...track, id: i }, seen, seen.box, NOISE);
      if (seen.signature.length === 0 || track.descriptor.signature.length === 0) {
        const { usualCosine, staleCosine } = WATCH;
        terms.signature = usualCosine + terms.staleness * (staleCosine - usualCosine);
        terms.texture = terms.signature;
      }
      pairs.push({ track: i, seen: j, weight: Math.exp(weigh(weights, terms) + track.prior) });
    }
  });
  return assignPairs(pairChances(pairs), SETTINGS.leastLink);
}
