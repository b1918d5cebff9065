import { expect, test } from 'vitest';
import { localise } from '../../lib/tracker/observe/localise.js';
import { admit, startMemory } from '../../lib/tracker/observe/memory.js';
import { expectClose, vectorCases } from '../support/graphs.js';

const DIMP = { treatment: 'none', lost: 0.25, rival: 0.8, hard: 0.5, reach: 0.8 } as const;
const SETTINGS = {
  dimp50: DIMP,
  super_dimp: DIMP,
  prdimp50: { ...DIMP, treatment: 'softmax', lost: 0.04 },
  dimp50_vot18: { treatment: 'window', lost: 0, rival: 100, hard: 0.45, reach: 0.7 },
} as const;
const FLAGS = {
  normal: 'normal',
  hard: 'hard_negative',
  uncertain: 'uncertain',
  absent: 'not_found',
};

for (const given of vectorCases('localisation')) {
  test(`localisation matches the reference: ${given.name}`, () => {
    const cell = 16 * given.patch_scale;
    const middle = (given.scores.length - 1) / 2;
    const [y, x] = [0, 1].map((i) => middle + (given.position[i] - given.patch_centre[i]) / cell);
    const size = { height: given.size[0] / cell, width: given.size[1] / cell };
    const settings = SETTINGS[given.config as keyof typeof SETTINGS];
    const { flag, peak } = localise(new Float32Array(given.scores.flat()), { x, y }, size, {
      ...settings,
      neighbourhood: 1.1,
    });
    expect(FLAGS[flag]).toBe(given.flag);
    expectClose([(peak.y - middle) * cell, (peak.x - middle) * cell], given.translation);
  });
}

for (const given of vectorCases('memory')) {
  test(`the sample memory matches the reference: ${given.name}`, () => {
    const memory = startMemory(given.capacity, given.first_frame_samples);
    for (const { rate, slot, weights } of given.steps) {
      expect(admit(memory, rate, given.first_frame_floor)).toBe(slot);
      expectClose(memory.weights, weights);
    }
  });
}
