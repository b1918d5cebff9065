import { sum } from '../../support/numbers.js';

/** The weights of a target's stored samples. The samples themselves stay in the engine. */
export interface Memory {
  weights: number[];
  /** The first frame's samples, which fill the first slots. */
  first: number;
  used: number;
  /** The slot written last, once any later sample has been stored. */
  latest?: number;
}

export function startMemory(capacity: number, first: number): Memory {
  const weights = Array.from({ length: capacity }, (_, slot) => (slot < first ? 1 / first : 0));
  return { weights, first, used: first };
}

/**
 * Chooses a slot for a new sample and weighs it, so that older samples fade at `rate`. The first
 * frame's samples together keep at least `floor`.
 */
export function admit(memory: Memory, rate: number, floor: number): number {
  const { weights, first, latest } = memory;
  const from = floor > 0 ? first : 0;
  const slot =
    memory.used < weights.length
      ? memory.used++
      : weights.indexOf(Math.min(...weights.slice(from)), from);
  weights[slot] = latest === undefined ? rate * (1 - rate) : weights[latest] / (1 - rate);
  memory.latest = slot;
  const total = sum(weights);
  memory.weights = weights.map((weight) => weight / total);
  if (sum(memory.weights.slice(0, first)) < floor) {
    const divisor = floor + sum(memory.weights.slice(first));
    memory.weights = memory.weights.map((weight, i) =>
      i < first ? floor / first : weight / divisor,
    );
  }
  return slot;
}
