import { describe, expect, test } from 'vitest';
import { Engine } from '../../lib/index.js';
import { importCheckpoint } from '../../lib/model/checkpoint/index.js';
import { cachedBackbone, readModelFile, writeModelFile } from '../../lib/model/index.js';
import { kestrel } from '../support/cli.js';
import { needPython, python } from '../support/python.js';
import { need } from '../support/shared.js';
import { expectParity } from './parity.js';
import { scratch } from '../support/files.js';

const at = scratch();

describe('a full-size checkpoint with the published names', { timeout: 600_000 }, () => {
  let writing: Promise<unknown> | undefined;
  const written = () => (writing ??= python('test/checkpoint/official.py', at()));

  test.for([
    ['dimp18', 5, 'replicate', 'none', 'default'],
    ['dimp50', 5, 'replicate', 'none', 'default'],
    ['prdimp18', 5, 'replicate', 'softmax', 'relative'],
    ['prdimp50', 6, 'inside', 'softmax', 'relative'],
    ['super_dimp', 6, 'inside', 'none', 'relative'],
  ] as const)('%s imports with its settings, and matches PyTorch', async (row, context) => {
    const [kind, searchFactor, border, treatment, space] = row;
    needPython(context);
    await written();
    const out = at('imported.safetensors');
    const result = await kestrel(['model', 'import', at(`${kind}.pth`), '--out', out]);
    expect(result.code, result.stderr).toBe(0);
    const { tracker } = (await readModelFile(out)).config;
    expect(tracker).toMatchObject({
      searchFactor,
      border,
      peaks: { treatment },
      refinement: { space },
    });
    await expectParity(out, at(`${kind}.outputs`));
  });

  test('tracks with the VOT2018 settings, which only DiMP takes', async (context) => {
    needPython(context);
    await written();
    await expect(importCheckpoint(at('prdimp18.pth'), 'vot2018')).rejects.toThrow(
      /takes prdimp18, not vot2018/,
    );
    const checkpoint = await importCheckpoint(at('dimp18.pth'), 'vot2018');
    expect(checkpoint.config.tracker).toMatchObject({
      patchSize: 224,
      augmentation: 'heavy',
      memory: { capacity: 250 },
      peaks: { treatment: 'window' },
    });
    await writeModelFile(at('vot.safetensors'), checkpoint);
    const engine = await Engine.open({ model: at('vot.safetensors'), backend: 'cpu', threads: 1 });
    context.onTestFinished(() => engine.close());
    const data = new Uint8Array(160 * 120).map((_, i) => (i * i) % 251);
    const frame = { data, width: 160, height: 120, format: 'gray' } as const;
    const tracker = await engine.track(frame, { x: 60, y: 40, width: 30, height: 40 });
    const { box } = await tracker.update(frame);
    expect(Object.values(box).every(Number.isFinite)).toBe(true);
  });
});

test.for(['default', 'fast'])('the %s model matches PyTorch', async (name, context) => {
  needPython(context);
  const { config, tensors } = await readModelFile(name);
  const { source } = config.backbone;
  const backbone = source ? await cachedBackbone(source) : [];
  need(context, Boolean(backbone), 'the backbone: run kestrel model pull');
  await writeModelFile(at('whole.safetensors'), {
    config,
    tensors: new Map([...backbone, ...tensors]),
  });
  await python('test/checkpoint/outputs.py', at('whole.safetensors'), at('whole.outputs'));
  await expectParity(name, at('whole.outputs'));
});
