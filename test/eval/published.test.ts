import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { publishedPlace } from '../../lib/eval/datasets/uav123.js';
import { openDataset } from '../../lib/eval/index.js';
import { targetSize } from '../../lib/eval/sequence.js';
import { kestrel } from '../support/cli.js';
import { sharedData } from '../support/shared.js';
import { folderWith } from './fixtures.js';

function unpack(context, name) {
  const archive = sharedData(context, `scores/${name}.tar.xz`);
  const folder = folderWith();
  execFileSync('tar', ['-xf', archive, '-C', folder]);
  return join(folder, name);
}

const PUBLISHED = {
  DTB70: { NanoTrackV3: { success: 0.628, precision: 0.815 } },
  VOT2018: { NanoTrackV3: { eao: 0.449 } },
  UAV123: {
    ECO_gpu: { success: 0.534, precision: 0.736 },
    LightFC: { success: 0.655, precision: 0.837 },
  },
};

test.for(Object.keys(PUBLISHED))(
  'kestrel score gives the known figures on %s',
  async (name, context) => {
    const root = unpack(context, name);
    const trackers = Object.keys(PUBLISHED[name]);
    const folders = trackers.map((tracker) => join(root, 'results', tracker));
    const { stdout, stderr } = await kestrel(['score', root, ...folders, '--json']);
    expect(stderr).toBe('');
    const scores = JSON.parse(stdout);
    expect(scores.map((score) => score.name)).toEqual(trackers);
    for (const score of scores) {
      for (const [figure, value] of Object.entries(PUBLISHED[name][score.name])) {
        expect(Math.abs(score[figure] - value), `${score.name} ${figure}`).toBeLessThan(0.003);
      }
    }
  },
);

test("the built-in frame ranges are UAV123's", (context) => {
  const table = JSON.parse(readFileSync(join(unpack(context, 'UAV123'), 'anno/sequences.json')));
  expect(Object.keys(table)).toHaveLength(123);
  for (const [name, { folder, start }] of Object.entries(table)) {
    expect(publishedPlace(name, false), name).toEqual({ folder, start });
  }
  expect(publishedPlace('uav1_3', true)).toEqual({ folder: 'uav1', start: 825 });
});

test("the small targets of the evaluation clips are those of the peers' table", async (context) => {
  const root = sharedData(context, 'sequences');
  const peers = readFileSync(join(root, 'peers.csv'), 'utf8');
  const small = [...peers.matchAll(/^\w+,([^,]+),\d+,1,KCF/gm)].map(([, name]) => name);
  const { sequences, protocol } = await openDataset(root);
  expect([protocol, sequences.length, small.length]).toEqual(['one-pass', 32, 8]);
  expect(sequences.filter((s) => targetSize(s) < 32).map(({ name }) => name)).toEqual(small);
});
