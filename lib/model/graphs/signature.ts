import type { Value } from '../../graph/index.js';
import type { Weights } from '../weights.js';

/** A linear layer on the rows of a matrix. */
function linear(weights: Weights, name: string, x: Value): Value {
  const { shape, weights: values, bias } = weights.kernel(name);
  const matrix = x.graph.constant(shape, values).transpose(1, 0);
  return x.matmul(matrix).add(x.graph.constant([bias.length], bias));
}

/** From an object's parts, [parts, C], to a unit vector that tells it from its lookalikes. */
export function signatureOf(weights: Weights, parts: Value): Value {
  const { shape, data } = weights.get('place');
  const placed = linear(weights, 'part', parts).add(parts.graph.constant(shape, data)).relu();
  const whole = linear(weights, 'whole', linear(weights, 'narrow', placed).relu().reshape(1, -1));
  return whole.div(whole.square().sum().add(1e-12).apply('Sqrt'));
}
