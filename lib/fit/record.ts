import { crc32 } from 'node:zlib';
import pLimit from 'p-limit';
import { readFrames, visibleBox, type Sequence } from '../eval/index.js';
import type { Network } from '../model/index.js';
import type { HeldFrame } from '../runtime/index.js';
import { clamp, overlap, type Box } from '../support/box.js';
import { Random } from '../support/random.js';
import type { CameraMotion, Descriptor } from '../tracker/associate/observation.js';
import type { Measurement } from '../tracker/associate/transitions.js';
import { Appearance } from '../tracker/observe/appearance.js';
import { Patch } from '../tracker/observe/patch.js';
import { presenceTerms, type PresenceTerms } from '../tracker/observe/presence.js';
import { Target } from '../tracker/target.js';
import { applyFault, drawFault, type Fault, type Truth } from './faults.js';

export interface RecordedFrame extends Truth {
  camera: CameraMotion;
  measurement: Measurement;
  /** The target's descriptors, if it was learned afresh before this frame. */
  descriptors?: Descriptor[];
}

/** All that association was told while one tracker ran from a true box, with the truth. */
export interface Episode {
  name: string;
  fault: Fault['kind'];
  box: Box;
  descriptors: Descriptor[];
  frames: RecordedFrame[];
  /** Of the true box, then of some other place in the first frame. */
  presence: PresenceTerms[];
}

/** Seconds. */
const EPISODE = 10;
/**
 * An episode also ends after these seconds of claiming something else, or of missing a visible
 * target. What follows a mistake was learned from it, and no other likelihood could mend it.
 */
const [WRONG_FOR, MISSED_FOR] = [2.5, 2.5];
/** The frames a second at which an episode may be played, where the clip has that many. */
const RATES = [30, 15, 15, 10, 10, 5];

/** Whether someone might pick the target here: it is not about to be hidden, nor was just now. */
function isClear(sequence: Sequence, index: number): boolean {
  const { truth, others, visibility } = sequence;
  const around = [-8, -4, 4, 8].map((step) => clamp(index + step, 0, truth.length - 1));
  const own = visibleBox(sequence, index);
  const alone = !own || (others?.[index] ?? []).every((other) => overlap(own, other) < 0.2);
  return (
    alone && (visibility?.[index] ?? 1) > 0.6 && around.every((at) => visibleBox(sequence, at))
  );
}

async function presenceAt(network: Network, frame: HeldFrame, target: Box, random: Random) {
  const x = random.between(0, frame.width - target.width);
  const elsewhere = { ...target, x, y: random.between(0, frame.height - target.height) };
  const appearance = new Appearance(network);
  const found = [];
  for (const box of overlap(elsewhere, target) > 0 ? [target] : [target, elsewhere]) {
    const patch = Patch.around(box, appearance.settings);
    const { detections } = await appearance.scan(frame, patch);
    found.push(await presenceTerms(appearance, detections, patch.boxInPatch(box), random));
  }
  appearance.close();
  return found;
}

/** Tracks a sequence in episodes, each at a frame rate and with a fault that the `seed` draws. */
export async function record(
  network: Network,
  sequence: Sequence,
  seed: number,
): Promise<Episode[]> {
  const { runtime } = network;
  const random = new Random(crc32(sequence.name, seed));
  const episodes: Episode[] = [];
  let running:
    | { target: Target; began: number; last: number; gap: number; fault: Fault; failed: number }
    | undefined;
  let annotation: Omit<RecordedFrame, 'camera' | 'measurement'>;
  let [index, restarted] = [-1, false];
  for await (const frame of readFrames(sequence, { engine: runtime })) {
    const [truth, box] = [sequence.truth[++index], visibleBox(sequence, index)];
    const time = frame.time ?? index / RATES[0];
    const ended = restarted || (running?.failed ?? 0) > 1;
    const over = !running || ended || time - running.began > EPISODE;
    if (over && box && isClear(sequence, index)) {
      await running?.target.close();
      const fault = drawFault(random);
      const name = `${sequence.name} from frame ${index}, ${fault.kind}`;
      const episode: Episode = {
        name,
        fault: fault.kind,
        box,
        descriptors: [],
        frames: [],
        presence: [],
      };
      const target = new Target(network, pLimit(1), {
        start: (followed, descriptors) => Object.assign(episode, { box: followed, descriptors }),
        relearn: (descriptors) => (annotation.descriptors = descriptors),
        restart: () => (restarted = true),
        frame: (camera, measurement) => episode.frames.push({ camera, measurement, ...annotation }),
      });
      episode.presence = await runtime.holding(frame, (held) =>
        presenceAt(network, held, box, random),
      );
      applyFault(frame, fault, 0, { truth: box, hidden: false, others: [] });
      const options = { seed, learning: true, recovery: true };
      await runtime.holding(frame, (held) => target.start(held, box, options));
      const gap = 0.9 / RATES[Math.floor(random.between(0, RATES.length))];
      running = { target, began: time, last: time, gap, fault, failed: 0 };
      restarted = false;
      episodes.push(episode);
      continue;
    }
    if (!running || ended) continue;
    const { target, began, last, gap, fault } = running;
    const skipped = fault.kind === 'cut' && time - began > fault.from && time - began < fault.to;
    if (skipped || time - last < gap) continue;
    running.last = time;
    const others = sequence.others?.[index] ?? [];
    annotation = applyFault(frame, fault, time - began, { truth, hidden: !box, others });
    const result = await runtime.holding(frame, (held) => target.update(held));
    const limit =
      result.status === 'tracking' ? WRONG_FOR : annotation.hidden ? Infinity : MISSED_FOR;
    running.failed =
      annotation.truth && overlap(result.box, annotation.truth) > 0.25
        ? 0
        : running.failed + (time - last) / limit;
  }
  await running?.target.close();
  return episodes;
}
