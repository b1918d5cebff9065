import { binsOf, DESCRIBED, FEW_DESCRIBED, type Network } from '../../model/index.js';
import type { RuntimeCommand } from '../../runtime/index.js';
import type { Box } from '../../support/box.js';
import type { Random } from '../../support/random.js';
import type { Descriptor } from '../associate/observation.js';
import { refine, valuesOf, type Estimate } from './refine.js';
import { vote } from './vote.js';

/** The box of the object at a first guess. Nothing when the head sees none. */
export type Estimator = (guess: Box) => Promise<Estimate | undefined>;

/** What the network makes of the object in a box. */
export interface Described extends Descriptor {
  /** What the box head knows it by. */
  description: Float32Array;
}

/** Commands to run after a patch's features, and the estimator that their reads give. */
export interface Estimation {
  commands: RuntimeCommand[];
  estimator(reads: Float32Array[]): Estimator;
}

/** The object to box: one like that with this description, or any. */
export interface Sought {
  description?: Float32Array;
  random: Random;
}

/** Works on the patch that was last scanned, in that patch's pixels. */
export interface BoxHead {
  /** Whether it finds an object from a rough guess, cheaply, and judges it from 0 to 1. */
  readonly dense: boolean;
  estimation(sought: Sought): Estimation;
  /** Up to `DESCRIBED` boxes. */
  describe(boxes: Box[]): Promise<Described[]>;
}

export const NO_VECTOR = new Float32Array();

function denseHead({ runtime, run, tensors, describeFew, config }: Network): BoxHead {
  const blank = new Float32Array(tensors.description.length);
  return {
    dense: true,
    estimation: ({ description = blank }) => ({
      commands: [
        { op: 'write', to: tensors.description, values: description },
        run.box,
        { op: 'read', from: tensors.votes },
      ],
      estimator:
        ([votes]) =>
        async (guess) =>
          vote(votes, guess),
    }),
    async describe(boxes) {
      if (boxes.length === 0) return [];
      const few = boxes.length <= FEW_DESCRIBED && describeFew;
      const [own, room] = few ? [few.tensors, FEW_DESCRIBED] : [tensors, DESCRIBED];
      const [descriptions, signatures, textures = NO_VECTOR] = await runtime.submit([
        { op: 'write', to: own.bins, values: binsOf(boxes, config.tracker.patchSize) },
        { op: 'run', binding: (few || run.describe).binding },
        ...[own.descriptions, own.signatures, own.textures].filter(Boolean).map((from) => {
          return { op: 'read', from, length: (boxes.length * from.length) / room } as const;
        }),
      ]);
      const row = (all: Float32Array, i: number): Float32Array =>
        all.slice((i * all.length) / boxes.length, ((i + 1) * all.length) / boxes.length);
      return boxes.map((_, i) => ({
        description: row(descriptions, i),
        signature: row(signatures, i),
        texture: row(textures, i),
      }));
    },
  };
}

function iouHead({ runtime, run, tensors, config }: Network): BoxHead {
  const blank = new Float32Array(tensors.description.length);
  return {
    dense: false,
    estimation({ description = blank, random }) {
      const judge = (values: number[]): Promise<Float32Array[]> =>
        runtime.submit([
          { op: 'write', to: tensors.description, values: description },
          { op: 'write', to: tensors.boxes, values },
          run.box,
          { op: 'read', from: tensors.quality },
          { op: 'read', from: tensors.gradient },
        ]);
      return {
        commands: [],
        estimator: () => (guess) => refine(guess, judge, config.tracker.refinement, random),
      };
    },
    async describe(boxes) {
      const descriptions = await runtime.submit(
        boxes.flatMap((box) => [
          { op: 'write', to: tensors.box, values: valuesOf(box) },
          run.describe,
          { op: 'read', from: tensors.description },
        ]),
      );
      return descriptions.map((description) => {
        return { description, signature: NO_VECTOR, texture: NO_VECTOR };
      });
    },
  };
}

export function boxHeadOf(network: Network): BoxHead {
  return network.config.box === 'dense' ? denseHead(network) : iouHead(network);
}
