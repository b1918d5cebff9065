// The whole model through the GPU path of TypeScript: plans, self-check and a tracked target.
import { cp } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { examine } from '../../lib/cli/doctor/examine.js';
import { cachedBackbone, cachePathOf, readModelFile } from '../../lib/model/index.js';
import { temporaryFolder } from '../support/files.js';
import { need } from '../support/shared.js';
import { gpu, resetGpu } from './fake-gpu.js';

vi.mock('../../lib/runtime/native.js', async (original) =>
  (await import('./fake-gpu.js')).fakeNative(await original()),
);
vi.mock('../../lib/runtime/gpu/plan-process.js', () => import('./fake-gpu.js'));

test('the doctor checks every graph, then tracks and times a target on each back end', async (context) => {
  const { source } = (await readModelFile()).config.backbone;
  need(context, (await cachedBackbone(source)) !== undefined, '`kestrel model pull`');
  const home = temporaryFolder();
  await cp(cachePathOf(source), join(home, 'backbones', basename(cachePathOf(source))));
  vi.stubEnv('KESTREL_HOME', home);
  resetGpu();

  const findings = [];
  for await (const finding of examine({}, () => {})) findings.push(finding);
  const dataOf = (topic) => findings.filter((f) => f.topic === topic).map((f) => f.data);
  const checks = dataOf('GPU self-check').filter((data) => data.graph);
  expect(findings.filter(({ status }) => status === 'fault')).toEqual([]);
  expect(checks).toContainEqual({ graph: 'features', precision: 'fp16', error: 0 });
  expect(checks).toHaveLength(gpu.builds.length);
  for (const name of ['GPU', 'CPU']) {
    expect(dataOf(`${name} self-check`).at(-1).overlap).toBeGreaterThan(0.6);
    expect(dataOf(`${name} speed`)[0].meanMs).toBeGreaterThan(0);
  }
});
