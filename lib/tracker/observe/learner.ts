import type { LimitFunction } from 'p-limit';
import type { Runtime } from '../../runtime/index.js';
import type { Box } from '../../support/box.js';
import type { Random } from '../../support/random.js';
import { descriptorOf, type Descriptor } from '../associate/observation.js';
import { SETTINGS } from '../settings.js';
import type { Appearance } from './appearance.js';
import { coloursOf } from './colours.js';
import { mix, pairsWith, startDescription, type Description } from './description.js';
import type { Detection } from './detections.js';
import { relit, type Light } from './light.js';
import { admit, type Memory } from './memory.js';
import { Patch } from './patch.js';
import { learnFirstFrame } from './start.js';

/** A square crop of the target, from which any model can learn it, in any light. */
export interface Exemplar {
  /** Planar RGB. */
  pixels: Uint8Array;
  box: Box;
  light: Light;
}

/** What has been learned of a target's appearance, beside the engine's tensors. */
export interface Knowledge {
  description: Description;
  memory: Memory;
  /** The first frame's, then the latest. */
  exemplars: Exemplar[];
  /** Seconds since the last of them was taken. */
  sinceExemplar: number;
}

/** A sure observation of the target in the last crop. */
export interface TrainingSample {
  /** In that crop's pixels. */
  box: Box;
  description?: Float32Array;
  light: Light;
  /** Whether it is learned at once, or `due` for the periodic steps. */
  hard: boolean;
  due: boolean;
}

const EXEMPLARS = 3;

/** Keeps a target's filter and description up to date. Each method changes the `Knowledge` given. */
export class Learner {
  constructor(
    private readonly appearance: Appearance,
    private readonly runtime: Runtime,
    private readonly turn: LimitFunction,
  ) {}

  /** All its commands are queued before it first waits, so it may outlast the caller's turn. */
  async learn(
    known: Knowledge,
    { box, description, light, hard, due }: TrainingSample,
  ): Promise<void> {
    const {
      memory,
      steps,
      description: { rate },
    } = this.appearance.settings;
    if (description) known.description.recent = mix(known.description.recent, description, rate);
    const [pixels] = await Promise.all([
      known.sinceExemplar >= SETTINGS.exemplarPeriod && this.appearance.pixels(),
      hard
        ? this.#remember(known, box, memory.hardRate, steps.hard)
        : this.#remember(known, box, memory.rate, due ? steps.periodic : 0),
    ]);
    if (!pixels) return;
    if (known.exemplars.push({ pixels, box, light }) > EXEMPLARS) known.exemplars.splice(1, 1);
    known.sinceExemplar = 0;
  }

  /** Takes a box in the last crop as the target, in place of the given one. */
  correct(
    known: Knowledge,
    box: Box,
    description: Float32Array,
    detections: Detection[],
  ): Promise<void> {
    known.description = startDescription(description, [], pairsWith(box, detections));
    return this.#reinforce(known, box);
  }

  /** Learns the target afresh from its exemplars as they would look in a light. It takes its own turns. */
  async relearn(known: Knowledge, light: Light, random: Random): Promise<Descriptor[]> {
    const { appearance, turn } = this;
    const descriptors: Descriptor[] = [];
    await appearance.forget();
    for (const { pixels, box, light: own } of known.exemplars) {
      const side = Math.sqrt(pixels.length / 3);
      const picture = {
        data: relit(pixels, own, light),
        width: side,
        height: side,
        format: 'rgb',
      } as const;
      await this.runtime.holding(picture, async (frame) => {
        if (descriptors.length === 0) {
          const first = await learnFirstFrame(box, { frame, appearance, random, turn });
          Object.assign(known, { description: first.description, memory: first.memory });
          return void descriptors.push(...first.descriptors);
        }
        const patch = Patch.around(box, appearance.settings);
        await turn(async () => {
          await appearance.scan(frame, patch);
          const [described] = await appearance.head.describe([patch.boxInPatch(box)]);
          descriptors.push(descriptorOf({ ...described, colours: coloursOf(frame, box) }));
          known.description.recent = described.description;
          await this.#reinforce(known, patch.boxInPatch(box));
        });
      });
    }
    return descriptors;
  }

  #reinforce(known: Knowledge, box: Box): Promise<void> {
    const steps = Math.ceil(this.appearance.settings.steps.first / 3);
    return this.#remember(known, box, SETTINGS.correctionRate, steps);
  }

  #remember({ memory }: Knowledge, box: Box, rate: number, steps: number): Promise<void> {
    const slot = admit(memory, rate, this.appearance.settings.memory.firstFrameFloor);
    return this.appearance.learn(memory.weights, steps, { slot, box });
  }
}
