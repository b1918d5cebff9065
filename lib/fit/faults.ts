import type { Frame } from '../runtime/index.js';
import { boxAround, centreOf, clamp, holdsCentre, type Box } from '../support/box.js';
import type { Random } from '../support/random.js';

/** What is done to a stretch of a clip, so that the fit sees events that are rare in footage. */
export interface Fault {
  kind: 'none' | 'cover' | 'cut' | 'blackout' | 'monochrome' | 'inverted' | 'dim' | 'spin';
  /** Seconds into the episode. */
  from: number;
  to: number;
  /** Where a cover's pixels come from, in the target's sides. */
  source: [across: number, down: number];
}

const KINDS = ['cover', 'cover', 'cover', 'cover', 'cut', 'blackout'] as const;
const LOOKS = ['monochrome', 'inverted', 'dim', 'spin'] as const;
/** The share of episodes that are left as they are, lest the fit expect a fault at every moment. */
const FAULTLESS = 0.45;
/** Seconds that a cover takes to slide over the target, and off it. */
const SLIDE = 0.3;
/** Radians a second. It stands for any quick and steady change of a target's looks. */
const SPIN = 1.5;

/** What is true of one frame. */
export interface Truth {
  /** Null where there is no annotation. A `hidden` target may have one. */
  truth: Box | null;
  hidden: boolean;
  /** The other people in a crowd. */
  others: Box[];
}

export function drawFault(random: Random): Fault {
  const kinds = [...KINDS, ...LOOKS];
  const kind =
    random.uniform() < FAULTLESS ? 'none' : kinds[Math.floor(random.between(0, kinds.length))];
  const from = random.between(1, 3);
  const to = LOOKS.some((look) => look === kind) ? Infinity : from + random.between(0.7, 3);
  const angle = random.between(0, 2 * Math.PI);
  return { kind, from, to, source: [3 * Math.cos(angle), 2 * Math.sin(angle)] };
}

function planesOf({ data, offsets, stride, chromaStride = 0, width, height }: Frame) {
  return offsets.map((offset, i) => {
    const [step, pitch] = i === 0 ? [1, stride] : [2, chromaStride];
    const [columns, rows] = [Math.ceil(width / step), Math.ceil(height / step)];
    return { step, pitch, columns, rows, bytes: data.subarray(offset, offset + rows * pitch) };
  });
}

/** Paints the left `share` of a box, with a margin, over with another part of the picture. */
function cover(frame: Frame, box: Box, share: number, [across, down]: Fault['source']): void {
  for (const { bytes, step, pitch, columns, rows } of planesOf(frame)) {
    const span = (start: number, length: number, count: number, part: number): number[] =>
      [-0.15, 1.3 * part - 0.15].map((at) =>
        clamp(Math.round((start + at * length) / step), 0, count),
      );
    const [left, right] = span(box.x, box.width, columns, share);
    const [top, bottom] = span(box.y, box.height, rows, 1);
    // A source outside the picture is taken from the other side.
    const shift = (by: number, start: number, end: number, count: number): number =>
      clamp(Math.round(start + by < 0 || end + by > count ? -by : by), -start, count - end);
    const dx = shift((across * box.width) / step, left, right, columns);
    const dy = shift((down * box.height) / step, top, bottom, rows);
    const original = bytes.slice();
    for (let y = top; y < bottom; y++) {
      const from = (y + dy) * pitch + dx;
      bytes.set(original.subarray(from + left, from + right), y * pitch + left);
    }
  }
}

/** Turns the picture about its centre, and gives the function that does so to a box. */
function turn(frame: Frame, angle: number): (box: Box) => Box {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  for (const { bytes, pitch, columns, rows } of planesOf(frame)) {
    const original = bytes.slice();
    for (let y = 0; y < rows; y++) {
      for (let x = 0; x < columns; x++) {
        const [u, v] = [x + 0.5 - columns / 2, y + 0.5 - rows / 2];
        const column = clamp(Math.floor(columns / 2 + cos * u + sin * v), 0, columns - 1);
        const row = clamp(Math.floor(rows / 2 - sin * u + cos * v), 0, rows - 1);
        bytes[y * pitch + x] = original[row * pitch + column];
      }
    }
  }
  return (box) => {
    const [u, v] = [centreOf(box).x - frame.width / 2, centreOf(box).y - frame.height / 2];
    const centre = {
      x: frame.width / 2 + cos * u - sin * v,
      y: frame.height / 2 + sin * u + cos * v,
    };
    // An object is rounder than its box, so it turns as an ellipse does.
    const { width, height } = box;
    return boxAround(
      centre,
      Math.hypot(cos * width, sin * height),
      Math.hypot(sin * width, cos * height),
    );
  };
}

/** Changes an `i420` frame in place, and gives what is then true of it. */
export function applyFault(frame: Frame, fault: Fault, seconds: number, before: Truth): Truth {
  const [{ kind, from, to }, { truth, hidden, others }] = [fault, before];
  if (frame.format !== 'i420' || seconds < from || seconds > to) return before;
  if (kind === 'cover' && truth) {
    const share = Math.min((seconds - from) / SLIDE, (to - seconds) / SLIDE, 1);
    cover(frame, truth, share, fault.source);
    return { ...before, hidden: hidden || share > 0.75 };
  }
  if (kind === 'spin') {
    const turned = turn(frame, SPIN * (seconds - from));
    const own = truth && turned(truth);
    const gone =
      !own || !holdsCentre({ x: 0, y: 0, width: frame.width, height: frame.height }, own);
    return { truth: own, hidden: hidden || gone, others: others.map(turned) };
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
