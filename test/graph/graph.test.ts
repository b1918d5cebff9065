import { expect, test } from 'vitest';
import { Arithmetic, Graph, Observer, SignedInt8, UnsignedInt8 } from '../../lib/graph/index.js';
import { Random } from '../../lib/support/random.js';
import { expectClose, useGraphs } from '../support/graphs.js';
import { readOnnx } from '../support/onnx.js';

const compile = useGraphs();

test('expressions broadcast, and what no output needs is left out', async () => {
  const graph = new Graph('sum');
  const column = graph.input('column', [2, 1]);
  graph.input('unused', [4]).apply('Exp');
  const building = graph.build({ table: column.mul(graph.constant([3], [1, 2, 3])).add(1) });
  const { inputs, outputs, onnx } = await building;
  expect({ inputs, outputs }).toEqual({ inputs: { column: [2, 1] }, outputs: { table: [2, 3] } });
  expect(readOnnx(onnx).nodes.map((node) => node.opType)).toEqual(['Mul', 'Add']);
  const { table } = await (await compile(building))({ column: [10, 20] });
  expect([...table]).toEqual([11, 21, 31, 21, 41, 61]);
});

test('shapes that do not fit are refused as the graph is written', () => {
  const x = new Graph('bad').input('x', [2, 3]);
  expect(() => x.add(x.transpose(1, 0))).toThrow(/do not broadcast/);
  expect(() => x.matmul(x)).toThrow(/do not multiply/);
  expect(() => x.reshape(4, -1)).toThrow(/cannot become/);
});

const random = new Random(3);
const noise = (length: number) => new Float32Array(length).map(() => random.between(-1, 1));
// The last channel is dead, and only its bias is left.
const gain = Float32Array.of(1, 0.01, -3, 0);
const kernel = { shape: [4, 8, 3, 3], weights: noise(288), gain, bias: noise(4) };
const x = noise(8 * 36);

async function convolve(arithmetic: Arithmetic, output = (y: ReturnType<Graph['input']>) => y) {
  const graph = new Graph('conv');
  const input = arithmetic.activation('x', graph.input('x', [1, 8, 6, 6]));
  const y = arithmetic.result('y', arithmetic.conv(input, kernel, { padding: 1 }));
  return (await (await compile(graph.build({ y: output(y) })))({ x })).y;
}

test('calibration finds the extremes, and each INT8 form then stays near float', async () => {
  const exact = await convolve(new Arithmetic());
  const observer = new Observer();
  const [xLow, xHigh, yLow, yHigh] = await convolve(observer, () => observer.extremes());
  expectClose(
    [xLow, xHigh, yLow, yHigh],
    [x, exact].flatMap((v) => [Math.min(...v), Math.max(...v)]),
  );
  const ranges = { x: [xLow, xHigh], y: [yLow, yHigh] } as const;
  for (const arithmetic of [new UnsignedInt8(ranges, 7), new SignedInt8(ranges)]) {
    const rounded = await convolve(arithmetic);
    expect(rounded).not.toEqual(exact);
    expectClose(rounded, exact, 0.03);
  }
});
