import type { Value } from '../../graph/index.js';
import type { Weights } from '../weights.js';

/** A linear layer on the rows of a matrix. */
function linear(weights: Weights, name: string, x: Value): Value {
  const { shape, weights: values, bias } = weights.kernel(name);
  const matrix = x.graph.constant(shape, values).transpose(1, 0);
  return x.matmul(matrix).add(x.graph.constant([bias.length], bias));
}

/** From objects' parts, [K, parts, C], to unit vectors that tell them from their lookalikes. */
export function signaturesOf(weights: Weights, parts: Value): Value {
  const { shape, data } = weights.get('place');
  const placed = linear(weights, 'part', parts).add(parts.graph.constant(shape, data)).relu();
  const whole = linear(
    weights,
    'whole',
    linear(weights, 'narrow', placed).relu().reshape(parts.shape[0], -1),
  );
  return whole.div(whole.square().sum(1).add(1e-12).apply('Sqrt'));
}
