import { KINDS, type Kind } from '../../model/index.js';
import { centreOf, mixBoxes, overlap, type Box } from '../../support/box.js';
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
    const [left, top, right, bottom] = [0, 1, 2, 3].map(
      (i) => Math.sinh(sides[i * cells + cell]) * stride,
    );
    const x = ((cell % side) + 0.5) * stride - left;
    const y = (Math.floor(cell / side) + 0.5) * stride - top;
    const box = { x, y, width: left + right, height: top + bottom };
    if (box.width > 1 && box.height > 1)
      votes.push({ box, score: logistic(logit), kind: KINDS[kind] });
  }
  return votes;
}

/** Boxes that overlap by half have sizes within a doubling, and centres within about their sides. */
function binsOf(box: Box, reach: number): number[] {
  const [{ x, y }, own] = [centreOf(box), Math.round(Math.log2(Math.max(box.width, box.height)))];
  const bins = [];
  for (let level = own - reach; level <= own + reach; level++) {
    const [column, row] = [Math.floor(x / 2 ** level), Math.floor(y / 2 ** level)];
    for (let i = column - reach; i <= column + reach; i++) {
      for (let j = row - reach; j <= row + reach; j++) bins.push((j * 16_411 + i) * 32 + level);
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
    const known = bins.get(binsOf(vote.box, 0)[0])?.find(agrees);
    if (known?.kind === vote.kind) {
      known.weight += weight;
      known.box = mixBoxes(known.box, vote.box, weight / known.weight);
    } else if (!known) {
      const object = { ...vote, weight };
      objects.push(object);
      for (const bin of binsOf(vote.box, 1)) {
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
