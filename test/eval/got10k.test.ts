import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { evaluate, openDataset, score } from '../../lib/eval/index.js';
import { packageRoot } from '../../lib/support/files.js';
import { need } from '../support/shared.js';
import { addFiles, film, folderWith, range, rows, squareAt, squareEngine } from './fixtures.js';

const python = process.env.KESTREL_PYTHON ?? join(packageRoot, '.venv/bin/python');
const installed = spawnSync(python, ['-c', 'import got10k']).status === 0;

beforeEach((context) => need(context, installed, `the got10k toolkit for ${python}`));

/** Runs a shaky tracker, and has both evaluators score its files. */
async function both(benchmark, folder, root, seeds = 1) {
  const results = folderWith();
  const [dataset, out] = [await openDataset(root), join(results, folder, 'ours')];
  await evaluate(dataset, {
    engine: squareEngine(),
    out,
    seeds,
    tracker: { jitter: 7, blindAt: [5] },
  });
  const script = join(packageRoot, 'test/eval/got10k_report.py');
  const printed = execFileSync(python, ['-B', script, benchmark, root, results, 'ours'], {
    stdio: 'pipe',
  });
  return { ours: (await score(dataset, [out]))[0], theirs: JSON.parse(printed) };
}

function expectSameCurves({ ours, theirs }) {
  const close = (curve) => curve.map((value) => expect.closeTo(value, 9));
  expect(ours.curves.success).toEqual(close(theirs.success_curve));
  expect(ours.curves.precision).toEqual(close(theirs.precision_curve));
  expect(ours.success).toBeCloseTo(theirs.success_score, 9);
  expect(ours.precision).toBeCloseTo(theirs.precision_score, 9);
  expect(ours.success).toBeGreaterThan(0.2);
  expect(theirs.speed_fps).toBeGreaterThan(0);
}

test('UAV123, with frames annotated NaN', async () => {
  // The toolkit knows each sequence's true length, and wants a root of more than three entries.
  const root = folderWith({ 'ReadMe.txt': '', 'notes.txt': '' });
  for (const [name, frames] of Object.entries({ uav6: 109, uav2: 133 })) {
    const truth = range(frames).map((i) => (i % 7 === 3 ? 'NaN,NaN,NaN,NaN' : squareAt(i)));
    addFiles(root, { [`anno/UAV123/${name}.txt`]: rows(truth) });
    film(join(root, `data_seq/UAV123/${name}/%06d.jpg`), frames);
  }
  expectSameCurves(await both('UAV123', 'UAV123', root));
});

test('DTB70', async () => {
  const root = folderWith();
  for (const [name, frames] of Object.entries({ Animal1: 30, Car6: 12 })) {
    const truth = range(frames).map(squareAt);
    addFiles(root, { [`${name}/groundtruth_rect.txt`]: rows(truth) });
    film(join(root, `${name}/img/%05d.jpg`), frames);
  }
  expectSameCurves(await both('DTB70', 'DTB70', root));
});

test("GOT-10k, with covered frames, three runs and boxes past the frame's edge", async () => {
  const lengths = { 'GOT-10k_Val_000001': 30, 'GOT-10k_Val_000002': 12 };
  const root = folderWith({ 'val/list.txt': rows(Object.keys(lengths)) });
  for (const [name, frames] of Object.entries(lengths)) {
    addFiles(join(root, 'val', name), {
      'groundtruth.txt': rows(range(frames).map(squareAt)),
      'cover.label': rows(range(frames).map((i) => (i % 5 === 2 ? 0 : 8))),
      'absence.label': rows(Array(frames).fill(0)),
      'cut_by_image.label': rows(Array(frames).fill(0)),
      'meta_info.ini': '[METAINFO]\nresolution: (70, 34)\n',
    });
    film(join(root, 'val', name, '%08d.jpg'), frames);
  }
  const { ours, theirs } = await both('GOT10k', 'GOT-10k', root, 3);
  expect(ours.ao).toBeCloseTo(theirs.ao, 9);
  expect(ours.sr50).toBeCloseTo(theirs.sr, 9);
  expect(ours.sr75).toBeCloseTo(theirs.succ_curve[75], 9);
  expect(ours).toMatchObject({ seeds: 3, counted: 3 * (23 + 9) });
});
