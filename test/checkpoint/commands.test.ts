import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { configSchema } from '../../lib/model/config.js';
import { sha256 } from '../../lib/model/file.js';
import { readModelFile, writeModelFile } from '../../lib/model/index.js';
import { layerCosts, totalOf } from '../../lib/model/info.js';
import { serialiseSafetensors } from '../../lib/model/safetensors.js';
import { kestrel } from '../support/cli.js';
import { vectors } from '../support/graphs.js';
import { ffmpeg, scratch } from '../support/files.js';

const at = scratch();
const model = (...args: string[]) =>
  kestrel(['model', ...args], { cwd: at(), env: { KESTREL_HOME: at('home') } });

/** The reference's miniature network, or that part of it whose names match. */
function miniature(names: RegExp) {
  const all = [...vectors('tracker').tensors].filter(([name]) => name.startsWith('net.'));
  return new Map(
    all
      .map(([name, tensor]) => [name.slice(4), tensor] as const)
      .filter(([name]) => names.test(name)),
  );
}

const config = configSchema.parse({
  backbone: { block: 'bottleneck', blocks: [1, 2, 2] },
  fusion: 'none',
  imagePyramid: false,
  classifier: 'conv',
  optimizer: { kind: 'dimp', binWidth: 0.1 },
  box: 'iou',
  tracker: { patchSize: 64 },
});

beforeAll(() => writeModelFile(at('small'), { config, tensors: miniature(/./) }));

test('pull takes a backbone from a folder if its checksum is right, and keeps it', async () => {
  const backbone = serialiseSafetensors({ tensors: miniature(/^feature_extractor/), metadata: {} });
  const source = {
    repository: 'a/b',
    revision: 'c',
    file: 'weights',
    sha256: sha256(backbone),
    prefix: 'feature_extractor.',
  };
  await writeModelFile(at('heads'), {
    config: { ...config, backbone: { ...config.backbone, source } },
    tensors: miniature(/^(classifier|bb_regressor)/),
  });
  const pull = () => model('pull', '--model', 'heads', '--from', '.');
  writeFileSync(at('weights'), 'something else');
  expect(await pull()).toMatchObject({ code: 1, stderr: expect.stringContaining('SHA-256') });
  writeFileSync(at('weights'), backbone);
  expect(await pull()).toMatchObject({ code: 0, stderr: expect.stringContaining(at('home')) });
  writeFileSync(at('weights'), 'no longer needed');
  expect((await pull()).code).toBe(0);
});

describe('calibrate', () => {
  const film = (filter: string, frames: number, out: string) =>
    ffmpeg(`-f lavfi -i ${filter} -frames:v ${frames}`, [at(out)]);
  /** The brightest normalised pixel value that the scales allow for: 2.64 is white. */
  async function brightest(...args: string[]) {
    const { code, stderr } = await model('calibrate', ...args, '--model', 'small', '--out', 'int8');
    expect(code, stderr).toBe(0);
    return (await readModelFile(at('int8'))).ranges.image[1];
  }

  beforeAll(() => {
    mkdirSync(at('dark'));
    film('color=black:64x48', 1, 'dark/a.jpg');
    film('color=black:30x90', 1, 'dark/b.png');
    film("color=black:64x48,geq=lum='255*gte(N,40)':cb=128:cr=128", 100, 'dawn.mp4');
  });

  test('reads photographs of mixed sizes', async () => {
    expect(await brightest('dark')).toBeCloseTo(-1.8, 1);
  });

  test('spreads its frames over the whole of every source', async () => {
    expect(await brightest('dark', 'dawn.mp4', '--frames', '10')).toBeCloseTo(2.64, 1);
  });

  test('names a source that is missing', async () => {
    const result = await model('calibrate', 'dark', 'absent.mp4', '--out', 'none');
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('absent.mp4') });
  });

  test.each(['calibrate', 'import'])('%s does not write over its input', async (command) => {
    const before = readFileSync(at('dawn.mp4'));
    const result = await model(command, 'dawn.mp4', '--out', 'dawn.mp4');
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('is not a model') });
    expect(readFileSync(at('dawn.mp4'))).toEqual(before);
  });
});

describe('info', () => {
  test("agrees with the paper's table to 2%", async () => {
    const [plain, fused] = JSON.parse((await model('info', '--paper', '--json')).stdout);
    expect(plain.parameters).toBe(25_557_032); // torchvision's own count
    const shares = [
      plain.multiplyAdds / 4.13e9,
      plain.parameters / 25.58e6,
      fused.multiplyAdds / 4.89e9,
      fused.parameters / 27.26e6,
    ];
    for (const share of shares) expect(Math.abs(share - 1)).toBeLessThan(0.02);
  });

  test('charges each layer with its own work', async () => {
    const layers = layerCosts(await readModelFile(at('small')));
    const stem = 4 * 3 * 7 * 7;
    expect(layers[0]).toEqual({
      name: 'backbone.stem',
      parameters: stem + 2 * 4,
      multiplyAdds: stem * 32 * 32,
    });
    const learned = [...miniature(/weight$|bias$|filter_reg|step_length/).values()];
    expect(totalOf('', layers).parameters).toBe(
      learned.reduce((sum, { data }) => sum + data.length, 0),
    );
  });

  test('describes the shipped model without its backbone at hand', async () => {
    const { code, stdout } = await model('info');
    expect(code).toBe(0);
    expect(stdout).toMatch(/INT8 scales: yes[^]*backbone.layer2 +1.220 M +\d.\d+ G[^]*total/);
  });
});
