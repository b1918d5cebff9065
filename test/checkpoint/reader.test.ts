import { existsSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { importCheckpoint, parseCheckpoint } from '../../lib/model/checkpoint/index.js';
import { identify } from '../../lib/model/checkpoint/kinds.js';
import { Call, Unpickler } from '../../lib/model/checkpoint/pickle.js';
import { vectors } from '../support/graphs.js';
import { scratch } from '../support/files.js';

const at = scratch();
const fileOf = (container: string) =>
  readFileSync(new URL(`../vectors/checkpoint_${container}.pth.tar`, import.meta.url));
const legacy = fileOf('legacy');
const bytes = (text: string) => Buffer.from(text, 'latin1');

/** The legacy checkpoint with the first `from` changed. */
function edited(from: string, to: string) {
  expect(legacy.includes(bytes(from))).toBe(true);
  return bytes(legacy.toString('latin1').replace(from, () => to));
}

describe.each(['legacy', 'zip'])('the %s container', (container) => {
  const file = fileOf(container);

  test('gives the tensors, views of a shared storage included', async () => {
    const { tensors, config, settings } = await parseCheckpoint(file);
    const expected = vectors('checkpoint_expected').tensors;
    expect(tensors.has('extra.transposed_view')).toBe(true);
    expect(tensors).toEqual(expected);
    expect([config.optimizer, settings]).toEqual([{ kind: 'dimp', binWidth: 0.1 }, 'dimp']);
  });

  test('is refused wherever it is cut short', async () => {
    for (let length = 0; length < file.length; length += 97) {
      await expect(parseCheckpoint(file.subarray(0, length))).rejects.toThrow();
    }
  });

  test('gives sound tensors or a deliberate error when bytes are changed', async () => {
    const change = fc.tuple(fc.noBias(fc.nat(file.length - 1)), fc.nat(255));
    const outcomes = { read: 0, refused: 0 };
    const property = fc.asyncProperty(
      fc.array(change, { minLength: 1, maxLength: 6 }),
      async (changes) => {
        const damaged = Buffer.from(file);
        for (const [index, value] of changes) damaged[index] = value;
        const result = await parseCheckpoint(damaged).catch((error: Error) => error);
        outcomes[result instanceof Error ? 'refused' : 'read']++;
        // A TypeError or a RangeError would be a slip in the reader.
        if (result instanceof Error) expect(result.constructor, result.message).toBe(Error);
        for (const { shape, data } of result instanceof Error ? [] : result.tensors.values()) {
          expect(data.length).toBe(shape.reduce((count, side) => count * side, 1));
          expect(data.every(Number.isFinite)).toBe(true);
        }
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 2000 });
    expect(Math.min(outcomes.read, outcomes.refused)).toBeGreaterThan(50);
  });
});

test('any run of pickle instructions gives a value or a deliberate error', () => {
  const instruction = fc.constantFrom(
    ...'N}])t(RQaesub\x81\x85\x86\x87\x88',
    ...[
      'K\x01',
      'q\x00',
      'h\x00',
      '\x8a\x00',
      'X\x01\0\0\0a',
      'cos\nsystem\n',
      'ccollections\nOrderedDict\n',
    ],
  );
  const property = fc.property(fc.array(instruction, { maxLength: 30 }), (program) => {
    try {
      new Unpickler(bytes(`NNN(]${program.join('')}.`)).next();
    } catch (error) {
      expect((error as Error).message).toBe('its pickle is damaged');
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('a call in the file is never made', async () => {
  const command = `touch ${at('ran')}`;
  const call = `cos\nsystem\nX${String.fromCharCode(command.length)}\0\0\0${command}\x85R`;
  const beside = edited('X\t\0\0\0DiMPActor', call);
  expect((await parseCheckpoint(beside)).tensors.size).toBe(14);
  const within = edited('torch._utils\n_rebuild_tensor_v2', 'os\nsystem');
  await expect(parseCheckpoint(within)).rejects.toThrow('conv1.weight is os.system, not a tensor');
  expect(existsSync(at('ran'))).toBe(false);
});

test.each([
  ['dimpnet50', 'atomnet50', /its network is atomnet50/],
  ['X\x03\0\0\0net', 'X\x03\0\0\0not', /not a DiMP checkpoint/],
  ['FloatStorage', 'IntStorage', /conv1.weight is a torch.IntStorage/],
  ['FloatStorage', 'QInt8Storage', /a storage of torch.QInt8Storage/],
  ['.\x80\x02}', '.\x80\x05}', /protocol 5/],
  ['K2', 'I2', /instruction 0x49/],
  ['(K\x02K\x03K\x07K\x07t', '(K\x03K\x03K\x07K\x07t', /conv1.weight reaches beyond its storage/],
  ['K2', 'N'.repeat(1e6), /more than a million instructions/],
])('refusal %# names its cause', async (from, to, message) => {
  await expect(parseCheckpoint(edited(from, to))).rejects.toThrow(message);
});

test('a checkpoint without a constructor is called no DiMP checkpoint', () => {
  expect(() => identify(undefined)).toThrow('it is not a DiMP checkpoint');
});

describe("the constructor's arguments", () => {
  const made = (name: string, keywords: object) =>
    Object.assign(new Call('NetConstructor', []), {
      state: new Map(Object.entries({ fun_name: name, kwds: new Map(Object.entries(keywords)) })),
    });

  test("that are absent take the constructor's defaults, not the recipe's", () => {
    const { config } = identify(made('klcedimpnet18', { filter_size: 4, softmax_reg: null }));
    expect(config.optimizer).toEqual({
      kind: 'prdimp',
      sigma: 1,
      damping: 0,
      leastRegulariser: 0.001,
      normaliseLabel: false,
      labelThreshold: 0,
      labelShrink: 0,
      uniformWeight: 0,
    });
    expect(() => identify(made('dimpnet50', {}))).toThrow('filter_size = 1 is not supported');
  });

  test.each([
    { score_act: 'bentpar' },
    { init_filter_norm: true },
    { clf_feat_blocks: 2 },
    { feat_stride: 8 },
  ])('are refused by name: %o', (keywords) => {
    const constructor = made('dimpnet50', { filter_size: 4, ...keywords });
    expect(() => identify(constructor)).toThrow(Object.entries(keywords)[0].join(' = '));
  });
});

test('files that cannot be imported have stable codes', async () => {
  const failure = (name: string) =>
    importCheckpoint(at(name)).catch((error) => `${error.code} ${error.message}`);
  expect(await failure('absent')).toMatch(/^MODEL_MISSING .*absent/);
  writeFileSync(at('page'), '<!DOCTYPE html>');
  expect(await failure('page')).toMatch(/^MODEL_INVALID .*not written by torch.save/);
  writeFileSync(at('partial'), legacy);
  expect(await failure('partial')).toMatch(
    /^MODEL_INVALID .*feature_extractor.layer1.0.conv1.weight/,
  );
  truncateSync(at('page'), 3e9);
  expect(await failure('page')).toMatch(/^LIMIT/);
});
