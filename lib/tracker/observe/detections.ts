import { KINDS, type Kind } from '../../model/index.js';
import { centreOf, mixBoxes, overlap, type Box, type Point } from '../../support/box.js';
import { logistic } from '../../support/numbers.js';
import { SETTINGS } from '../settings.js';

export interface Detection {
  box: Box;
  /** From 0 to 1. */
  score: number;
  kind?: Kind;
}

/**
 * The box that each cell of one of the detector's square maps votes for, down to a `least` score: as
 * its likeliest kind, or as `only` one.
 */
export function votesOf(
  kinds: Float32Array,
  sides: Float32Array,
  stride: number,
  least: number,
  only?: Kind,
): Required<Detection>[] {
  const cells = sides.length / 4;
  const side = Math.sqrt(cells);
  const leastLogit = Math.log(least / (1 - least));
  const fixed = only && KINDS.indexOf(only);
  const votes: Required<Detection>[] = [];
  for (let cell = 0; cell < cells; cell++) {
    let kind = fixed ?? 0;
    for (let k = 1; k < KINDS.length && !only; k++) {
      if (kinds[k * cells + cell] > kinds[kind * cells + cell]) kind = k;
    }
    const logit = kinds[kind * cells + cell];
    if (logit < leastLogit) continue;
    const left = Math.sinh(sides[cell]) * stride;
    const top = Math.sinh(sides[cells + cell]) * stride;
    const right = Math.sinh(sides[2 * cells + cell]) * stride;
    const bottom = Math.sinh(sides[3 * cells + cell]) * stride;
    const x = ((cell % side) + 0.5) * stride - left;
    const y = (Math.floor(cell / side) + 0.5) * stride - top;
    const box = { x, y, width: left + right, height: top + bottom };
    if (box.width > 1 && box.height > 1)
      votes.push({ box, score: logistic(logit), kind: KINDS[kind] });
  }
  return votes;
}

/** Bins in a row, and sizes of bin. */
const [ROW, LEVELS] = [16_411, 32];

/** Boxes that overlap by half have sizes within a doubling, and centres within about their sides. */
function levelOf({ width, height }: Box): number {
  return Math.round(Math.log2(Math.max(width, height)));
}

function binOf({ x, y }: Point, level: number): number {
  const side = 2 ** level;
  return (Math.floor(y / side) * ROW + Math.floor(x / side)) * LEVELS + level;
}

function binsAround(box: Box): number[] {
  const [centre, own] = [centreOf(box), levelOf(box)];
  const bins = [];
  for (let level = own - 1; level <= own + 1; level++) {
    const middle = binOf(centre, level);
    for (let i = -1; i <= 1; i++) {
      for (let j = -1; j <= 1; j++) bins.push(middle + (j * ROW + i) * LEVELS);
    }
  }
  return bins;
}

/** The objects, the surest first. Each is the mean of the votes that agree on it, by their scores. */
export function mergeVotes(votes: Required<Detection>[]): Required<Detection>[] {
  const objects: (Required<Detection> & { weight: number })[] = [];
  const bins = new Map<number, typeof objects>();
  for (const vote of votes.toSorted((a, b) => b.score - a.score)) {
    const weight = vote.score ** 2;
    const agrees = ({ box }: Detection): boolean => overlap(box, vote.box) > SETTINGS.sameObject;
    const known = bins.get(binOf(centreOf(vote.box), levelOf(vote.box)))?.find(agrees);
    if (known?.kind === vote.kind) {
      known.weight += weight;
      known.box = mixBoxes(known.box, vote.box, weight / known.weight);
    } else if (!known) {
      const object = { box: vote.box, score: vote.score, kind: vote.kind, weight };
      objects.push(object);
      for (const bin of binsAround(vote.box)) {
        if (!bins.get(bin)?.push(object)) bins.set(bin, [object]);
      }
    }
  }
  return objects.map(({ box, score, kind }) => ({ box, score, kind }));
}

/** The same, where no kind suppresses another: a rider and their motorbike have nearly one box. */
export function mergeByKind(votes: Required<Detection>[]): Required<Detection>[] {
  const merged = KINDS.flatMap((own) => mergeVotes(votes.filter(({ kind }) => kind === own)));
  return merged.sort((a, b) => b.score - a.score);
}
