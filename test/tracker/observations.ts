import { readModelFile } from '../../lib/model/index.js';
import { associate } from '../../lib/tracker/associate/associate.js';
import { predict, startBelief } from '../../lib/tracker/associate/belief.js';
import { decide, updateGallery } from '../../lib/tracker/associate/decision.js';
import type { CameraMotion } from '../../lib/tracker/associate/observation.js';
import { firstReport, nextReport } from '../../lib/tracker/result.js';

export const { likelihood } = (await readModelFile()).config;
export const FRAME = { x: 0, y: 0, width: 640, height: 360 };
export const STILL = { affine: [1, 0, 0, 0, 1, 0], variance: 0.1 } as const;

/** Two views have the cosine of their angles' difference, times that of successive frames. */
export function descriptorAt(angle: number, view: number) {
  const vector = (steady: number) => {
    const values = new Float32Array(64);
    values.set([Math.cos(angle), Math.sin(angle)].map((value) => value * Math.sqrt(steady)));
    values[2 + (view % 62)] = Math.sqrt(1 - steady);
    return values;
  };
  return { signature: vector(0.95), texture: vector(0.85) };
}

export const boxAt = (x: number, y = 100) => ({ x, y, width: 14, height: 34 });
let views = 0;
/** The target's descriptor is at angle 0. */
export const person = (box, angle = 0, score = 0.8) => ({
  ...{ box, kind: 'person', objectness: 0.7, score, quality: 0.8 },
  ...descriptorAt(angle, views++),
});

/** Ten frames a second, from a target at x = 100. */
export function follow(
  frames: number,
  observe,
  cameraAt = (_frame: number): CameraMotion => STILL,
  bystanders = [],
  examinedAt = (_frame: number) => [FRAME],
) {
  let belief = startBelief(boxAt(100), [descriptorAt(0, 61)], likelihood);
  let report = firstReport(boxAt(100), 1, 1);
  return Array.from({ length: frames }, (_, i) => {
    const measurement = {
      seconds: 0.1,
      examined: examinedAt(i + 1),
      observations: observe(i + 1),
      bystanders,
    };
    const predicted = predict(belief, 0.1, cameraAt(i + 1), likelihood);
    const association = associate(predicted, measurement, likelihood);
    const decision = decide(association, likelihood);
    belief = updateGallery(association, decision);
    report = nextReport(report, belief, decision, { frame: FRAME, inset: { x: 1, y: 1 } });
    return { ...report.result, belief, decision };
  });
}
