import type { Value } from '../../graph/index.js';
import type { Weights } from '../weights.js';

/** A linear layer on the rows of a matrix. `more` is added to its bias, for each row of a batch. */
function linear(weights: Weights, name: string, x: Value, more?: Float32Array): Value {
  const { shape, weights: values, bias } = weights.kernel(name);
  const [outputs, inputs] = shape;
  const transposed = (): Float32Array => {
    const matrix = new Float32Array(values.length);
    for (let output = 0, from = 0; output < outputs; output++) {
      for (let to = output; to < matrix.length; to += outputs) matrix[to] = values[from++];
    }
    return matrix;
  };
  const added = more?.map((value, i) => value + bias[i % outputs]) ?? bias;
  return x
    .matmul(x.graph.stored([inputs, outputs], transposed))
    .add(x.graph.constant([added.length / outputs, outputs], added));
}

/** From objects' parts, [K, parts, C], to unit vectors that tell them from their lookalikes. */
export function signaturesOf(weights: Weights, parts: Value): Value {
  const placed = linear(weights, 'part', parts, weights.get('place').data).relu();
  const whole = linear(
    weights,
    'whole',
    linear(weights, 'narrow', placed).relu().reshape(parts.shape[0], -1),
  );
  return whole.div(whole.sumOfSquares(1).add(1e-12).apply('Sqrt'));
}
