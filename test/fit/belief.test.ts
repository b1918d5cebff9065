import { expect, test } from 'vitest';
import { beliefLoss, fitBelief, stagesOf } from '../../lib/fit/belief.js';
import type { Episode } from '../../lib/fit/record.js';
import { BELIEF_TERMS, readModelFile } from '../../lib/model/index.js';

const { likelihood } = (await readModelFile()).config;
const boxAt = (x: number) => ({ x, y: 100, width: 14, height: 34 });
const descriptorAt = (angle: number) => {
  const signature = new Float32Array([Math.cos(angle), Math.sin(angle)]);
  return { signature, texture: signature };
};

/** The target vanishes, and after a second someone rather like it appears nearby. */
function episode(returns: boolean): Episode {
  const frames = Array.from({ length: 40 }, (_, i) => {
    const [box, angle] = i < 10 ? [boxAt(100), 0] : [boxAt(150), 0.6];
    const seen = { box, kind: 'person', objectness: 0.7, score: 0.7, quality: 0.8 } as const;
    const shown = i < 10 || (i >= 20 && returns);
    return {
      camera: { affine: [1, 0, 0, 0, 1, 0], variance: 0.1 } as const,
      measurement: {
        seconds: 0.1,
        examined: [{ x: 0, y: 0, width: 640, height: 360 }],
        observations: i < 10 || i >= 20 ? [{ ...seen, ...descriptorAt(angle) }] : [],
      },
      ...{ truth: shown ? box : null, hidden: !shown, others: [] },
    };
  });
  const descriptors = [descriptorAt(0)];
  return { name: '', fault: 'none', box: boxAt(100), descriptors, frames, presence: [] };
}

const weightsOf = ({ belief }) => BELIEF_TERMS.map((term) => belief[term] ?? 0);

test("the belief's gradient is the slope of its loss", () => {
  const [stages, weights] = [
    stagesOf([true, false].map(episode), likelihood),
    weightsOf(likelihood),
  ];
  const { gradient } = beliefLoss(stages, weights);
  const slopes = weights.map((weight, k) => {
    const [up, down] = [1e-5, -1e-5].map((by) => beliefLoss(stages, weights.with(k, weight + by)));
    return (up.loss - down.loss) / 2e-5;
  });
  expect(Math.hypot(...gradient)).toBeGreaterThan(0.1);
  expect(gradient).toEqual(slopes.map((slope) => expect.closeTo(slope, 4)));
});

test('a fit favours a challenger where targets return, and not where strangers come', () => {
  const [trusting, wary] = [true, false].map((returns) =>
    fitBelief([episode(returns)], likelihood),
  );
  expect(trusting.belief.challenger).toBeGreaterThan(likelihood.belief.challenger);
  expect(wary.belief.challenger).toBeLessThan(likelihood.belief.challenger);
});
