import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { beforeEach, describe, expect, test } from 'vitest';
import { Arithmetic, FusedInt8, Graph, type Kernel, type Ranges } from '../../lib/graph/index.js';
import { Random } from '../../lib/support/random.js';
import { useGraphs } from '../support/graphs.js';
import { readOnnx } from '../support/onnx.js';

const compile = useGraphs();
const flags = readFileSync('/proc/cpuinfo', 'utf8').split(/\s/);
const KERNELS = [
  { flag: 'avx2', bits: 7 },
  { flag: 'avx512_vnni', bits: 8 },
] as const;

function kernelOf(shape: number[], weight: (index: number) => number, gain = 1): Kernel {
  const weights = new Float32Array(shape.reduce((a, b) => a * b)).map((_, i) => weight(i));
  const each = new Float32Array(shape[0]);
  return {
    shape,
    weights,
    gain: each.map((_, i) => (i % 2 ? -gain : gain)),
    bias: each.map((_, i) => (i % 5) / 10),
  };
}

/** The largest difference from float arithmetic, in steps of the range `out`. */
async function worstError(bits, ranges: Ranges, shape: number[], values: number[], layers) {
  const results = [];
  for (const arithmetic of [new Arithmetic(), new FusedInt8(ranges, bits)]) {
    const graph = new Graph('layer');
    const x = graph.input('x', shape);
    const built = graph.build({ y: layers(arithmetic, arithmetic.activation('in', x), x) });
    const plain = readOnnx((await built).onnx).nodes.filter(
      ({ opType, domain }) => opType === 'Conv' && !domain,
    );
    expect(plain.length === 0).toBe(arithmetic instanceof FusedInt8);
    results.push((await (await compile(built))({ x: values })).y);
  }
  const [[lowest, highest], [exact, rounded]] = [ranges.out, results];
  expect(rounded.length).toBe(exact.length);
  const errors = exact.map((value, i) =>
    Math.abs(Math.min(Math.max(value, lowest), highest) - rounded[i]),
  );
  return (255 * errors.reduce((a, b) => Math.max(a, b))) / (highest - lowest);
}

describe.each(KERNELS)("the engine's convolution with $flag", ({ flag, bits }) => {
  beforeEach(({ skip }) => skip(!flags.includes(flag), `the processor has no ${flag}`));

  test('agrees with float arithmetic in any geometry, with and without a skip', async () => {
    const layer = fc.record({
      height: fc.integer({ min: 1, max: 14 }),
      width: fc.integer({ min: 1, max: 14 }),
      channels: fc.constantFrom(1, 3, 16, 24, 32, 48, 64),
      outputs: fc.constantFrom(3, 5, 16, 24, 48, 64, 85),
      size: fc.constantFrom(1, 3, 7),
      stride: fc.constantFrom(1, 2),
      dilation: fc.constantFrom(1, 2, 4),
      skips: fc.boolean(),
      lowest: fc.constantFrom(0, -4),
    });
    const property = fc.asyncProperty(layer, async (given) => {
      const { height, width, channels, outputs, size, stride, dilation, skips, lowest } = given;
      const random = new Random(1);
      const draw = (side) =>
        kernelOf(
          [outputs, channels, side, side],
          () => random.between(-1, 1),
          1 / side / Math.sqrt(channels),
        );
      const [kernel, shortcut] = [draw(size), draw(1)];
      const values = Array.from(
        { length: channels * height * width },
        () => Math.floor(random.between(-100, 156)) / 100,
      );
      const ranges = {
        in: [-1, 1.55],
        branch: [-4, 4],
        skip: [-3, 3],
        out: [lowest, lowest + 8],
      } as const;
      const error = await worstError(
        bits,
        ranges,
        [1, channels, height, width],
        values,
        (net, x) => {
          const padding = (dilation * (size - 1)) / 2;
          let y = net.conv(x, kernel, { stride, dilation, padding });
          if (skips)
            y = net
              .result('branch', y)
              .add(net.activation('skip', net.conv(x, shortcut, { stride })));
          return net.activation('out', lowest === 0 ? y.relu() : y);
        },
      );
      expect(error).toBeLessThan(3);
    });
    await fc.assert(property, { seed: 1, numRuns: 120 });
  });

  test.for([
    ['equal', () => 1],
    ['opposite', (i) => (i % 2 ? 1 : -1)],
    ['paired', (i) => (i % 32 < 2 ? 1 : 0)],
    ['lone', (i) => (i % 32 === 5 ? -1 : 0)],
  ] as const)('no sum overflows at the extremes of %s weights', async ([, weight]) => {
    const kernel = kernelOf([16, 64, 1, 1], weight);
    const most = kernel.weights.subarray(0, 64).reduce((sum, value) => sum + Math.abs(value), 1);
    // Pixels that are all 0, all 255, and 255 in only the even or the odd channels.
    const values = Array.from({ length: 64 }, (_, i) => [0, 1, i % 2, 1 - (i % 2)]).flat();
    const ranges = { in: [0, 1], out: [-most, most] } as const;
    const error = await worstError(bits, ranges, [1, 64, 2, 2], values, (net, x) =>
      net.activation('out', net.conv(x, kernel)),
    );
    expect(error).toBeLessThan(5);
  });

  test.for([0, 1, 2, 3])('normalises a picture that is halved %i times', async (halvings) => {
    const random = new Random(3);
    const kernel = kernelOf([8, 3, 1, 1], () => random.between(-1, 1));
    const values = Array.from({ length: 3 * 16 * 40 }, () => random.between(0, 255));
    const ranges = { in: [0, 255], image: [-1.5, 2], out: [-4, 4] } as const;
    const error = await worstError(bits, ranges, [1, 3, 16, 40], values, (net, _, picture) => {
      let image = net.normalise(picture, [90, 120, 140], [0.012, 0.008, 0.01]);
      for (let i = 0; i < halvings; i++) image = image.pool('AveragePool', 2);
      return net.activation('out', net.conv(net.activation('image', image), kernel));
    });
    expect(error).toBeLessThan(1.5);
  });

  test('pools and upsamples its results', async () => {
    const random = new Random(2);
    const kernel = kernelOf([16, 3, 1, 1], () => random.between(-1, 1));
    const values = Array.from({ length: 3 * 6 * 10 }, () => random.uniform());
    const error = await worstError(
      bits,
      { in: [0, 1], out: [-3, 3] },
      [1, 3, 6, 10],
      values,
      (net, x) => {
        const pooled = net.rearrange(net.activation('out', net.conv(x, kernel)), (y) =>
          y.pool('MaxPool', 3, 2, 1),
        );
        return net.rearrange(pooled, (y) => y.upsample());
      },
    );
    expect(error).toBeLessThan(1.5);
  });
});
