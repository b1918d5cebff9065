// Fits the likelihoods of models that have none of their own, on the shipped model's recordings less
// what such models cannot observe.
//
//   npx tsx scripts/fit-fallbacks.ts out/recordings/*/*.v8 && npx prettier --write lib/model
import { writeFile } from 'node:fs/promises';
import { fitLikelihood } from '../lib/fit/fit.js';
import { readRecording } from '../lib/fit/index.js';
import type { Episode } from '../lib/fit/record.js';
import { FALLBACKS } from '../lib/model/fallbacks.js';
import type { Descriptor, Observation } from '../lib/tracker/associate/observation.js';

const NONE = new Float32Array();
/** The classifier's score under which it has no peak. */
const LEAST_PEAK = { dense: 0.1, iou: 0.25 };

function without(episode: Episode, head: 'dense' | 'iou'): Episode {
  const dense = head === 'dense';
  const withoutTexture = ({ signature, colours }: Descriptor) => ({
    signature: dense ? signature : NONE,
    texture: NONE,
    colours,
  });
  const peaks = (all: Observation[]): Observation[] =>
    all
      .filter(
        ({ detected, objectness, score }) => (detected || !objectness) && score > LEAST_PEAK[head],
      )
      .sort((a, b) => b.score - a.score)
      .slice(0, 2)
      .map((one) => ({
        box: one.box,
        score: one.score,
        quality: dense ? one.quality : 0,
        objectness: 0,
        ...withoutTexture(one),
      }));
  return {
    ...episode,
    descriptors: episode.descriptors.map(withoutTexture),
    presence: episode.presence.map((terms) => ({
      ...terms,
      objectness: 0,
      quality: dense ? terms.quality : 0,
    })),
    frames: episode.frames.map(({ measurement, descriptors, ...frame }) => ({
      ...frame,
      descriptors: descriptors?.map(withoutTexture),
      measurement: { ...measurement, observations: peaks(measurement.observations) },
    })),
  };
}

const episodes = (await Promise.all(process.argv.slice(2).map(readRecording))).flat();
const [dense, iou] = (['dense', 'iou'] as const).map((head) =>
  fitLikelihood(
    episodes.map((episode) => without(episode, head)),
    FALLBACKS[head],
  ),
);
await writeFile(
  new URL('../lib/model/fallbacks.ts', import.meta.url),
  `// Written by scripts/fit-fallbacks.ts.
import type { Likelihood } from './likelihood.js';

/** For a model without a likelihood of its own, by its box head. */
export const FALLBACKS: Record<'dense' | 'iou', Likelihood> = ${JSON.stringify({ dense, iou })};
`,
);
