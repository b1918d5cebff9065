import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { applyFault, drawFault } from '../../lib/fit/faults.js';
import { logisticRegression } from '../../lib/fit/regression.js';
import { readModelFile } from '../../lib/model/index.js';
import type { Frame } from '../../lib/runtime/index.js';
import { centreOf } from '../../lib/support/box.js';
import { logistic } from '../../lib/support/numbers.js';
import { Random } from '../../lib/support/random.js';
import { addFiles, film, folderWith, range, rows, squareAt } from '../eval/fixtures.js';
import { kestrel } from '../support/cli.js';

test('a regression finds the weights that made its examples', () => {
  const random = new Random(1);
  const examples = range(5000).map(() => {
    const x = random.between(-2, 2);
    return { terms: { bias: 1, x }, right: random.uniform() < logistic(1.5 * x - 0.5) };
  });
  expect(logisticRegression({ bias: 0, x: 0 }, ['bias', 'x'], examples)).toEqual({
    bias: expect.closeTo(-0.5, 0.7),
    x: expect.closeTo(1.5, 0.7),
  });
});

const [width, height] = [240, 120];

/** A grey frame with a bright target of 20×40 px. */
function targetAt(x: number) {
  const data = new Uint8Array(1.5 * width * height).fill(60);
  for (let y = 40; y < 80; y++) data.fill(200, y * width + x, y * width + x + 20);
  const offsets = [0, width * height, 1.25 * width * height];
  return {
    data,
    width,
    height,
    format: 'i420',
    stride: width,
    chromaStride: width / 2,
    offsets,
  } as Frame;
}

test('a passer is drawn where their box is, and hides the target only while in front of it', () => {
  const truth = { x: 110, y: 40, width: 20, height: 40 };
  const drawn = drawFault(new Random(1));
  const passer = {
    ...drawn.passer,
    speed: 3.5,
    stay: 0,
    inFront: true,
    dye: { hue: 1, levels: [-60, -60] },
  };
  const at = (seconds: number) => {
    const frame = targetAt(110);
    const fault = { ...drawn, kind: 'passer', from: 0, to: Infinity, passer };
    const { hidden, others } = applyFault(frame, fault, seconds, {
      truth,
      hidden: false,
      others: [],
    });
    const levels = [others[0], truth]
      .map(centreOf)
      .map(({ x, y }) => frame.data[Math.floor(y) * width + Math.floor(x)]);
    return { hidden, levels };
  };
  expect([0, 1, 1.9].map(at)).toEqual([
    { hidden: false, levels: [140, 200] },
    { hidden: true, levels: [140, 140] },
    { hidden: false, levels: [140, 200] },
  ]);
});

test('an occluder covers one side of the first box, and stays there as the target leaves', () => {
  const fault = {
    ...drawFault(new Random(1)),
    kind: 'occluder',
    from: 0,
    to: Infinity,
    source: [3, 0],
  };
  const levelsAt = (seconds: number, x: number) => {
    const frame = targetAt(x);
    const truth = { x, y: 40, width: 20, height: 40 };
    applyFault(frame, fault, seconds, { truth, hidden: false, others: [] });
    return [2, 18].map((across) => frame.data[60 * width + x + across]);
  };
  expect([levelsAt(0, 110), levelsAt(1, 70)]).toEqual([
    [200, 60],
    [200, 200],
  ]);
});

test(
  'kestrel model fit writes a new likelihood, resumes, and refuses too little footage',
  { timeout: 300_000 },
  async () => {
    const clips = { short: 10, long: 900 };
    const root = folderWith();
    const at = (...parts: string[]) => join(root, ...parts);
    for (const [name, count] of Object.entries(clips)) {
      addFiles(root, { [`clips/${name}/groundtruth.txt`]: rows(range(count).map(squareAt)) });
      film(at('clips', name, 'video.mp4'), count);
    }
    const fit = (only: string, out: string) =>
      kestrel([
        'model',
        'fit',
        at('clips'),
        '--only',
        only,
        '--rounds',
        '1',
        '--recordings',
        at('kept'),
        '--out',
        at(out),
      ]);
    expect(await fit('short', 'a')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/a fit needs/),
    });

    expect(await fit('long', 'a')).toMatchObject({ code: 0 });
    const [before, after] = [await readModelFile(), await readModelFile(at('a'))];
    expect(after.config.likelihood.link).not.toEqual(before.config.likelihood.link);
    expect(after.ancestors).toContain(before.fingerprint);

    const folder = at('kept', before.fingerprint);
    const written = () => readdirSync(folder).map((name) => statSync(join(folder, name)).mtimeMs);
    const times = written();
    await fit('long', 'b');
    expect([written(), (await readModelFile(at('b'))).fingerprint]).toEqual([
      times,
      after.fingerprint,
    ]);
  },
);
