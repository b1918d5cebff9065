import type { Likelihood } from '../../model/index.js';
import { holdsCentre, overlap, type Box } from '../../support/box.js';
import { logistic, sum } from '../../support/numbers.js';
import { SETTINGS } from '../settings.js';
import { assign } from './assignment.js';
import { peakOf, SURE_LIKENESS, withView, type Belief, type Hypothesis } from './belief.js';
import { isNeighbour, isSameObject } from './gallery.js';
import { correctMotion, mergeMotions, startMotion } from './kalman.js';
import { renewal, weigh } from './link.js';
import { blend, descriptorOf, type Observation } from './observation.js';
import { applySwap } from './swap.js';
import { transitionsOf, type Measurement, type Transitions } from './transitions.js';

/** What came of one frame. */
export interface Association {
  belief: Belief;
  /** For each observation: its track, and its greatest IoU with another object. */
  matches: { track: Hypothesis; seen: Observation; likeness: number; covered: number }[];
  transitions: Transitions;
  /** The place in the new tracks to which one of their terms leads. One past them is `hidden`. */
  destination(from: number, to: number): number;
}

/** The hidden hypothesis, after it has taken over some probability of a track's. */
function absorb(hidden: Hypothesis, track: Hypothesis, probability: number): Hypothesis {
  const total = hidden.probability + probability;
  const share = probability / total;
  if (!(share > 0)) return hidden;
  const mix = (from: number, to: number): number => from + share * (to - from);
  return {
    ...hidden,
    probability: total,
    motion: mergeMotions(hidden.motion, track.motion, share),
    displaced: (share > 0.5 ? track : hidden).displaced,
    likeness: mix(hidden.likeness ?? SURE_LIKENESS, track.likeness ?? SURE_LIKENESS),
    unseen: mix(hidden.unseen, track.unseen),
  };
}

function coverOf(j: number, boxes: Box[], observations: Observation[]): number {
  // A bicycle or a bag goes with a person, and does not hide them.
  const hides = ({ objectness, kind }: Observation): boolean =>
    objectness > SETTINGS.sureObject && (kind !== 'other' || observations[j].kind === kind);
  const others = boxes.filter((_, k) => k !== j && hides(observations[k]));
  return Math.max(0, ...others.map((other) => overlap(boxes[j], other)));
}

/** A track that no crop has shown is not missed, for a moment, unless one should have. */
function isStillInView({ observed, unseen, motion }: Hypothesis, examined: Box[]): boolean {
  const recent = observed && unseen < 2 * SETTINGS.appearanceMemory;
  return recent && !examined.some((region) => holdsCentre(region, motion.box));
}

/** An incumbent that has been missed, or has a rival in view, loses its advantage over the other tracks. */
function withoutDoubtedIncumbent(belief: Belief): Belief {
  const { tracks, gallery } = belief;
  const own = tracks.find(({ id }) => id === gallery.track);
  if (!own) return belief;
  const rivals = tracks.filter(
    (one) =>
      one.observed &&
      one.probability >= SETTINGS.visibleFrom / 2 &&
      !isSameObject(gallery, one, own),
  );
  const inView = own.probability + sum(rivals.map(({ probability }) => probability));
  if (own.unseen < 2 * SETTINGS.appearanceMemory && own.probability >= SETTINGS.claimFrom * inView)
    return belief;
  return {
    ...belief,
    tracks: tracks.map((one) => (one === own ? { ...one, watched: 0 } : one)),
    gallery: { ...gallery, track: undefined },
  };
}

/** Updates a predicted belief with what a frame showed. */
export function associate(
  belief: Belief,
  measurement: Measurement,
  likelihood: Likelihood,
): Association {
  const { tracks } = belief;
  const { observations } = measurement;
  const transitions = transitionsOf(belief, measurement, likelihood);
  const { boxes, likeness, paired, terms } = transitions;
  const weights = [...tracks, belief.hidden].map(({ probability }, i) =>
    terms[i].map((own) => probability * Math.exp(weigh(likelihood.belief, own))),
  );
  const total = sum(weights.map(sum));
  const flows = weights.map((row) => row.map((weight) => weight / total));

  // A track goes where it would as the target, as far as it is the target. A leap that only its
  // appearance supports starts a new track, so that the identity rises.
  const chances = paired.map((row, i) => {
    const other = 1 - sum(flows[i]);
    return row.map((chance, j) =>
      chance > SETTINGS.leastProbability ? flows[i][j] + other * chance : 0,
    );
  });
  const trackOf = assign(chances, SETTINGS.leastLink);
  const continued = new Set(trackOf.values());
  // A known neighbour that is missed where another object is seen has merged with it.
  const absent = tracks.filter(
    ({ id, unseen }, i) =>
      !continued.has(i) && unseen < SETTINGS.trackLife / 2 && isNeighbour(belief.gallery, id),
  );
  // If a missed track is the target, it is behind the neighbour that was observed, and is not that neighbour.
  const isBehind = (i: number, j: number): boolean => {
    const front = tracks[trackOf.get(j) ?? -1] as Hypothesis | undefined;
    if (!front || i === tracks.length || continued.has(i) || !isNeighbour(belief.gallery, front.id))
      return false;
    const { motion, unseen } = tracks[i];
    return (
      unseen < 2 * SETTINGS.appearanceMemory &&
      overlap(motion.box, boxes[j]) > SETTINGS.sameObject / 2
    );
  };
  const reaches = flows.map((row, i) =>
    row.map((_, j) => j < observations.length && !isBehind(i, j)),
  );
  const unobserved = (i: number): number => sum(flows[i].filter((_, j) => !reaches[i][j]));
  let { nextId } = belief;
  const matches = observations.map((seen, j) => {
    const from = tracks[trackOf.get(j) ?? -1] as Hypothesis | undefined;
    const merged = absent.map(({ motion }) => overlap(motion.box, boxes[j]));
    const covered = Math.max(coverOf(j, boxes, observations), ...merged);
    const share = from ? renewal(from.unseen) : 1;
    const probability = sum(flows.map((row, i) => (reaches[i][j] ? row[j] : 0)));
    // The target's box is trusted by its likeness, and another object's by its objectness.
    const trust =
      probability * logistic(likeness[j]) +
      (1 - probability) * Math.max(seen.objectness, seen.quality);
    const viewed =
      logistic(likeness[j] + 1) * Math.min(measurement.seconds, SETTINGS.appearanceMemory);
    const watched = from ? from.watched + viewed : 0;
    // A challenger whose probability passes to a new track is not new again.
    const inherited = tracks.map((one, i) =>
      one.observed && one.id !== belief.gallery.track && reaches[i][j]
        ? flows[i][j] * Math.max(one.watched - watched, 0)
        : 0,
    );
    const track: Hypothesis = {
      id: from?.id ?? nextId++,
      motion: from
        ? correctMotion(from.motion, boxes[j], trust, covered, likelihood.motion)
        : startMotion(boxes[j], likelihood.motion),
      descriptor: from ? blend(from.descriptor, seen, share * (1 - covered)) : descriptorOf(seen),
      kind: seen.objectness > SETTINGS.sureObject ? seen.kind : from?.kind,
      unseen: 0,
      watched: watched + (probability > 0 ? sum(inherited) / probability : 0),
      probability,
      likeness: likeness[j],
      peak: peakOf(from, likeness[j]),
      observed: true,
    };
    return { track, seen, likeness: likeness[j], covered };
  });

  // A missed track is kept while it may be the target, or a real object that is about to return.
  const worth = (i: number): number => unobserved(i) + 1 / (1 + tracks[i].unseen) / tracks.length;
  const waiting = [...tracks.keys()]
    .filter((i) => !continued.has(i) && tracks[i].unseen <= SETTINGS.trackLife)
    .filter(
      (i) =>
        tracks[i].kind ||
        isNeighbour(belief.gallery, tracks[i].id) ||
        unobserved(i) > SETTINGS.leastProbability,
    )
    .sort((a, b) => worth(b) - worth(a))
    .slice(0, SETTINGS.missedTracks);
  const hidden = tracks.reduce(
    (merged, track, i) => (waiting.includes(i) ? merged : absorb(merged, track, unobserved(i))),
    { ...belief.hidden, probability: unobserved(tracks.length) },
  );
  const missed = waiting.map((i) => ({
    ...tracks[i],
    probability: unobserved(i),
    observed: isStillInView(tracks[i], measurement.examined),
  }));
  const followed = matches.find(({ track }) => track.probability >= SETTINGS.claimFrom);
  const next = {
    ...belief,
    recent: followed ? withView(belief.recent, followed, measurement.seconds) : belief.recent,
    tracks: [...matches.map(({ track }) => track), ...missed],
    hidden,
    nextId,
  };
  applySwap(next, likelihood);
  const destination = (i: number, j: number): number =>
    reaches[i][j]
      ? j
      : matches.length + (waiting.includes(i) ? waiting.indexOf(i) : waiting.length);
  return { belief: withoutDoubtedIncumbent(next), matches, transitions, destination };
}
