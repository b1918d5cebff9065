import { Graph } from '../../lib/graph/index.js';

/** y = gain·x + 1 and z = x², over four values. */
export async function smallGraph({ gain = 2, heavy = false, precision = 'fp32' } = {}) {
  const graph = new Graph('small');
  const x = graph.input('x', [4]);
  return { ...(await graph.build({ y: x.mul(gain).add(1), z: x.square() })), heavy, precision };
}

/** Binds `smallGraph`, and gives a function from x to y and z as plain arrays. */
export function runner(runtime, program, options?) {
  const [x, y, z] = [0, 1, 2].map(() => runtime.createTensor(4));
  const binding = program.bind({ x, y, z }, options);
  return async (values) => {
    const reads = await runtime.submit([
      { op: 'write', to: x, values },
      { op: 'run', binding },
      { op: 'read', from: y },
      { op: 'read', from: z },
    ]);
    return reads.map((read) => [...read]);
  };
}

/** Commands that keep a runtime busy for some tenths of a second. */
export async function longWork(runtime) {
  const side = 384;
  const graph = new Graph('product');
  const input = graph.input('x', [side, side]);
  const source = await graph.build({ y: input.matmul(input) });
  const program = await runtime.compile({ ...source, heavy: true, precision: 'fp32' });
  const [x, y] = [0, 1].map(() => runtime.createTensor(side * side));
  return Array(200).fill({ op: 'run', binding: program.bind({ x, y }) });
}
