import type { Frame } from '../runtime/index.js';
import {
  boxAround,
  centreOf,
  clamp,
  coveredShare,
  overlap,
  shifted,
  sizeOf,
  type Box,
} from '../support/box.js';
import type { Random } from '../support/random.js';
import { cover, paste, planesOf, turn, type Dye, type Source } from './paint.js';

/** A stranger who crosses the target's path. Lengths are in the target's sides. */
interface Passer {
  /** Of the way that they come, in radians. */
  bearing: number;
  /** Sides a second, against the target. */
  speed: number;
  /** How far below the target's centre they pass, and how much larger they are. */
  drop: number;
  scale: number;
  /** Seconds for which they stay beside the target. */
  stay: number;
  /** Seconds from the target's departure to their coming. */
  delay: number;
  inFront: boolean;
  dye: Dye;
  /** The real person whom they copy, as last seen. Null makes them the target's dyed twin. */
  model?: Box | null;
}

/** What is done to a stretch of a clip, so that the fit sees events that are rare in footage. */
export interface Fault {
  kind: keyof typeof ODDS;
  /** Seconds into the episode. */
  from: number;
  to: number;
  source: Source;
  passer: Passer;
  /** What the target starts behind, once the first frame has placed it. */
  occluder?: Box;
}

/** Many episodes are left as they are, lest the fit expect a fault at every moment. */
const ODDS = {
  ...{ none: 30, passer: 28, departure: 10, cover: 8, cut: 5, blackout: 3 },
  ...{ monochrome: 3, inverted: 2, dim: 2, spin: 9, occluder: 12 },
};
/** The weight in a fit of an episode with each fault: they are recorded far more often than they happen. */
export const WEIGHTS: Record<Fault['kind'], number> = {
  ...{ none: 1, passer: 0.3, departure: 0.15, cover: 0.3, cut: 0.5, blackout: 0.5 },
  ...{ monochrome: 0.5, inverted: 0.5, dim: 0.5, spin: 0.7, occluder: 0.1 },
};
const BRIEF = ['cover', 'cut', 'blackout'];
/** Seconds that a cover takes to slide over the target, and off it. */
const SLIDE = 0.3;
/** The share of the target's width by which an occluder of its size stands aside. */
const UNCOVERED = 0.55;
/** Radians a second. It stands for any quick and steady change of a target's appearance. */
const SPIN = 1.5;
/** Sides of the target from which a passer comes. */
const APPROACH = 3.5;

/** What is true of one frame. */
export interface Truth {
  /** Null where there is no annotation. A `hidden` target may have one. */
  truth: Box | null;
  hidden: boolean;
  /** The other people in a crowd. */
  others: Box[];
}

function drawPasser(random: Random): Passer {
  const sign = (): number => (random.uniform() < 0.5 ? -1 : 1);
  const inFront = random.uniform() < 0.75;
  const depth = random.between(0, 0.3) * (inFront ? 1 : -0.6);
  return {
    bearing: (sign() + 1) * (Math.PI / 2) + random.between(-0.2, 0.2),
    speed: 1.5 * 4 ** random.uniform(),
    drop: depth / 2,
    scale: Math.exp(depth),
    stay: Math.max(random.between(-2, 2), 0),
    delay: random.between(0, 2),
    inFront,
    dye: {
      hue: sign() * random.between(1, Math.PI),
      levels: [sign() * random.between(25, 70), sign() * random.between(0, 60)],
    },
  };
}

export function drawFault(random: Random): Fault {
  const kinds = Object.entries(ODDS).flatMap(([kind, odds]) => Array<string>(odds).fill(kind));
  const kind = kinds[Math.floor(random.between(0, kinds.length))] as Fault['kind'];
  const onset = kind === 'passer' ? random.between(0.2, 1.5) : random.between(1, 3);
  const from = kind === 'occluder' ? 0 : onset;
  const to = BRIEF.includes(kind) ? from + random.between(0.7, 3) : Infinity;
  const angle = random.between(0, 2 * Math.PI);
  const source: Source = [3 * Math.cos(angle), 2 * Math.sin(angle)];
  return { kind, from, to, source, passer: drawPasser(random) };
}

/** Someone whole and in the clear, of about the target's size or larger, and from then on the same one. */
function modelOf({ model }: Passer, truth: Box, others: Box[], frame: Frame): Box | null {
  if (model === null) return null;
  if (model) return others.toSorted((a, b) => overlap(b, model) - overlap(a, model)).at(0) ?? null;
  const picture = { x: 0, y: 0, width: frame.width, height: frame.height };
  const clear = (box: Box): boolean =>
    coveredShare(box, picture) > 0.99 &&
    sizeOf(box) > sizeOf(truth) / 2 &&
    [truth, ...others].every((other) => other === box || coveredShare(box, other) < 0.2);
  return others.find(clear) ?? null;
}

/** Draws a passer some seconds after they set out. They turn round when they are well past. */
function pass(
  frame: Frame,
  original: Frame,
  passer: Passer,
  seconds: number,
  before: Truth & { truth: Box },
): Truth {
  const [{ truth, hidden, others }, { bearing, speed, drop, scale, stay }] = [before, passer];
  const half = APPROACH / speed;
  const [lap, into] = [Math.floor(seconds / (2 * half + stay)), seconds % (2 * half + stay)];
  const way = (-1) ** lap * speed * (Math.min(into - half, 0) + Math.max(into - half - stay, 0));
  const { x, y } = centreOf(truth);
  const centre = {
    x: x + (way * Math.cos(bearing) + drop) * truth.width,
    y: y + (way * Math.sin(bearing) + drop) * truth.height,
  };
  const model = (passer.model = modelOf(passer, truth, others, frame));
  const source = model ?? truth;
  const gain = (scale * truth.height) / source.height;
  const box = boxAround(centre, gain * source.width, gain * source.height);
  paste(frame, original, source, box, model ? undefined : passer.dye);
  const behind = !passer.inFront && !hidden;
  // A box of negative width undoes the mirroring.
  const unmirrored = { ...truth, x: truth.x + truth.width, width: -truth.width };
  if (behind && overlap(truth, box) > 0) paste(frame, original, unmirrored, truth);
  const covered = !behind && coveredShare(truth, box) > 0.8;
  return { truth, hidden: hidden || covered, others: [...others, box] };
}

/** Changes an `i420` frame in place, and gives what is then true of it. */
export function applyFault(frame: Frame, fault: Fault, seconds: number, before: Truth): Truth {
  const [{ kind, from, to }, { truth, hidden, others }] = [fault, before];
  if (frame.format !== 'i420' || seconds < from || seconds > to) return before;
  if (truth && (kind === 'cover' || kind === 'passer' || kind === 'departure')) {
    const original = { ...frame, data: frame.data.slice() } as Frame;
    const share =
      kind === 'passer' ? 0 : Math.min((seconds - from) / SLIDE, (to - seconds) / SLIDE, 1);
    if (share > 0) cover(frame, truth, share, fault.source);
    const after = { truth, others, hidden: hidden || share > 0.75 };
    const since = seconds - from - (kind === 'departure' ? fault.passer.delay : 0);
    return kind === 'cover' || since < 0
      ? after
      : pass(frame, original, fault.passer, since, after);
  }
  if (kind === 'occluder' && truth) {
    fault.occluder ??= shifted(
      truth,
      { x: Math.sign(fault.source[0]) * truth.width, y: 0 },
      UNCOVERED,
    );
    cover(frame, fault.occluder, 1, fault.source);
  }
  if (kind === 'spin' && truth) {
    const turned = turn(frame, SPIN * (seconds - from), centreOf(truth));
    return { truth: turned(truth), hidden, others: others.map(turned) };
  }
  const gain = { monochrome: 1, inverted: -1, dim: 0.2, blackout: 0 }[kind as string];
  if (gain === undefined) return before;
  for (const [i, { bytes }] of planesOf(frame).entries()) {
    const [zero, factor] =
      i === 0 ? [gain < 0 ? 125.5 : 16, gain] : [128, kind === 'dim' ? gain : 0];
    for (let at = 0; at < bytes.length; at++)
      bytes[at] = clamp(zero + factor * (bytes[at] - zero), 0, 255);
  }
  return { ...before, hidden: hidden || kind === 'blackout' };
}
