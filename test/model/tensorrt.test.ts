import { TensorProto_DataType as DataType } from 'onnx-buf';
import { expect, test, vi } from 'vitest';
import { Runtime } from '../../lib/runtime/index.js';
import { Arithmetic, Graph, type Value } from '../../lib/graph/index.js';
import { iouDescribeGraph, refineGraph } from '../../lib/model/graphs/iou-net.js';
import { featuresGraph } from '../../lib/model/graphs/features.js';
import { buildGraphs, buildTileGraph } from '../../lib/model/graphs/index.js';
import { learnGraph } from '../../lib/model/graphs/optimizer.js';
import { loadWeights, Network, readModelFile } from '../../lib/model/index.js';
import { overlap } from '../../lib/support/box.js';
import { Patch } from '../../lib/tracker/observe/patch.js';
import { realClip, startTarget } from '../support/clips.js';
import { vectors } from '../support/graphs.js';
import { readOnnx } from '../support/onnx.js';

/** What TensorRT 8.5's ONNX parser supports, of the operators that a tracker might use. */
const OPERATORS = `Abs Add AveragePool Cast Clip Concat Conv ConvTranspose DequantizeLinear Div Exp
  Expand Floor Gather Gemm Greater Less Log MatMul Max MaxPool Min Mul Neg Pad QuantizeLinear
  Reciprocal ReduceMax ReduceMean ReduceSum ReduceSumSquare Relu Reshape Resize Sigmoid Sign Slice Softmax Sqrt Sub
  Tile Transpose Where`.split(/\s+/);

const model = await readModelFile();
const weights = await loadWeights(model);
const NARROW = { weightBits: 7, own: false } as const;
const signed = { precision: 'int8', form: 'signed', ranges: model.ranges ?? {} } as const;
const sources = await Promise.all(Object.values(buildGraphs(model.config, weights, signed)));
const graphs = Object.fromEntries(sources.map((source) => [source.name, source]));

test('every graph keeps to opset 13, the listed operators and constant convolution weights', async () => {
  const iou = vectors('iou_net').weights;
  const maps = {
    fine: [1, 4, 8, 8],
    coarse: [1, 6, 4, 4],
    iouFine: [1, 6, 8, 8],
    iouCoarse: [1, 7, 4, 4],
  };
  const prdimp = {
    ...({ kind: 'prdimp', sigma: 1, damping: 0, leastRegulariser: 0, extraLogit: 1 } as const),
    ...{ normaliseLabel: true, labelThreshold: 0, labelShrink: 0, uniformWeight: 0 },
  };
  const others = [
    await buildTileGraph(model.config, weights, signed, { head: 'detector', side: 64 }),
    await buildTileGraph(model.config, weights, signed, { head: 'proposer', side: 64 }),
    await buildGraphs(model.config, weights, { precision: 'fp16' }).features,
    await iouDescribeGraph(iou, maps),
    await refineGraph(iou, maps),
    await learnGraph(
      vectors('prdimp_optimizer').weights.within('options'),
      prdimp,
      { side: 4, channels: 8 },
      2,
    ),
  ];
  for (const { onnx } of [...Object.values(graphs), ...others]) {
    const { model: parsed, nodes, constants, producers } = readOnnx(onnx);
    expect([parsed.irVersion, parsed.opsetImport[0].version]).toEqual([8n, 13n]);
    expect(nodes.map((node) => node.opType).filter((op) => !OPERATORS.includes(op))).toEqual([]);
    for (const { input } of nodes.filter((node) => node.opType === 'Conv')) {
      const rounded = producers.get(producers.get(input[1])?.input[0] ?? '')?.input[0];
      expect(constants.has(rounded ?? input[1])).toBe(true);
    }
  }
});

test('the signed INT8 graph keeps the Q/DQ rules of TensorRT 8.5', () => {
  const { nodes, constants, producers } = readOnnx(graphs.features.onnx);
  const ofType = (op: string) => nodes.filter((node) => node.opType === op);
  const convolutions = ofType('Conv');
  expect(convolutions.length).toBeGreaterThan(40);

  for (const { input, opType } of [...ofType('QuantizeLinear'), ...ofType('DequantizeLinear')]) {
    const [scale, zero] = [constants.get(input[1]), constants.get(input[2])];
    expect(zero?.dataType).toBe(DataType.INT8);
    expect(zero?.rawData.every((byte) => byte === 0)).toBe(true);
    const scales = new Float32Array(new Uint8Array(scale?.rawData ?? []).buffer);
    expect(Math.min(...scales)).toBeGreaterThan(0);
    if (opType === 'DequantizeLinear')
      expect(producers.get(input[0])?.opType).toBe('QuantizeLinear');
    else if (scales.length > 1) expect(constants.get(input[0])?.dataType).toBe(DataType.FLOAT);
  }
  for (const { input } of convolutions) {
    expect(input.slice(0, 2).map((name) => producers.get(name)?.opType)).toEqual(
      Array(2).fill('DequantizeLinear'),
    );
    expect(constants.get(input[2])?.dataType).toBe(DataType.FLOAT);
  }
  // A residual addition is fused only if its skip is quantised and its branch is not.
  const blocks = model.config.backbone.blocks.reduce((sum, count) => sum + count);
  const addends = ofType('Add').map(({ input }) =>
    input.map((name) => producers.get(name)?.opType),
  );
  expect(addends.slice(0, blocks)).toEqual(Array(blocks).fill(['Conv', 'DequantizeLinear']));
});

test('no output of a signed INT8 graph comes from DequantizeLinear', () => {
  for (const { onnx, outputs } of sources) {
    const { producers } = readOnnx(onnx);
    const operators = Object.keys(outputs).map((name) => producers.get(name).opType);
    expect(operators).not.toContain('DequantizeLinear');
  }
});

test('without VNNI the weights fit in 7 bits', async () => {
  const features = await buildGraphs(model.config, weights, { ...signed, form: NARROW }).features;
  const stored = [...readOnnx(features.onnx).constants.values()].filter(
    (t) => t.dataType === DataType.INT8,
  );
  const largest = stored.map(({ rawData }) =>
    new Int8Array(rawData).reduce((m, v) => Math.max(m, Math.abs(v)), 0),
  );
  expect(Math.max(...largest)).toBe(63);
});

test('every form of the graphs gives the same track on real video', async (context) => {
  const { frames, truth } = await realClip(context, 'uav123-person11', 25);
  const runtime = await Runtime.open({ backend: 'cpu' });
  const tracks = [];
  const forms = (['signed', NARROW, runtime.int8Form] as const).map((form) => ({
    ...signed,
    form,
  }));
  for (const form of [{ precision: 'fp32' } as const, ...forms]) {
    const target = await startTarget(
      await Network.compile(runtime, model, weights, form),
      frames[0],
      truth[0],
    );
    const boxes = [];
    for (const frame of frames.slice(1)) boxes.push((await target.update(frame)).box);
    tracks.push(boxes);
  }
  await runtime.close();
  const [exact, ...rounded] = tracks;
  for (const boxes of rounded) {
    expect(Math.min(...boxes.map((box, i) => overlap(box, exact[i])))).toBeGreaterThan(0.8);
  }
});

test('on real frames, no tensor of the FP16 graph comes within a tenth of overflow', async (context) => {
  const made = vi.spyOn(Graph.prototype, 'node');
  const { graph } = featuresGraph(model.config, weights, new Arithmetic());
  const values: Value[] = made.mock.results.map(({ value }) => value);
  made.mockRestore();
  const runtime = await Runtime.open({ backend: 'cpu' });
  const sizes = values.map((value) => value.apply('Abs').largest().reshape(1));
  const source = await graph.build({ sizes: sizes[0].concat(0, ...sizes.slice(1)) });
  const side = model.config.tracker.patchSize;
  const tensors = {
    patch: runtime.createTensor(3 * side * side),
    sizes: runtime.createTensor(sizes.length),
  };
  const binding = (await runtime.compile({ ...source, precision: 'fp32', heavy: true })).bind(
    tensors,
  );
  for (const name of ['uav123-group1_1', 'uavdt-S0601', 'dtb70-Gull1', 'uav123-boat5']) {
    const { frames, truth } = await realClip(context, name, 1);
    const frame = runtime.hold(frames[0]);
    for (const box of [truth[0], { x: 0, y: 0, width: 300, height: 300 }]) {
      const [found] = await runtime.submit([
        {
          op: 'crop',
          frame,
          to: tensors.patch,
          side,
          affine: Patch.around(box, model.config.tracker).affine,
        },
        { op: 'run', binding },
        { op: 'read', from: tensors.sizes },
      ]);
      expect(Math.max(...found)).toBeGreaterThan(1);
      expect(Math.max(...found)).toBeLessThan(65504 / 10);
    }
  }
  await runtime.close();
});
