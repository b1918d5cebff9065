import { type Box, boxAround, centreOf } from '../../lib/support/box.js';
import { rectangleFiller } from '../../lib/video/fill.js';
import { blackOf, type Picture, regrade, type Turn, turned, warp, whiteOf } from './pixels.js';

/** The last undisturbed frame, and where the target was in it. */
export interface Onset {
  picture: Picture;
  box: Box;
}

export interface Disturbance {
  /** What is shown first, in place of the clip, and how many of the clip's seconds are missed. */
  outage?: { shows: 'black' | 'the last frame'; seconds: number; missed: number };
  /** Changes a picture in place, some seconds after the onset. */
  paint?(picture: Picture, onset: Onset, seconds: number): void;
  /** Moves the picture, and the truth with it. */
  turn?(onset: Onset, seconds: number, truth?: Box): Turn;
  /** The target need only be found again, within this many seconds. */
  findWithin?: number;
}

/** The share of the onset's picture that a stuck shutter leaves, as a negative, in every later one. */
const GHOST = 0.5;

export const DISTURBANCES: Record<string, Disturbance> = {
  monochrome: { paint: (picture) => regrade(picture, (luma) => luma, 0) },
  polarity: {
    paint: (picture) => regrade(picture, (luma) => blackOf(picture) + whiteOf(picture) - luma, -1),
  },
  exposure: {
    paint: (picture) => regrade(picture, (luma) => (luma + 4 * blackOf(picture)) / 5, 1 / 5),
  },
  ghost: {
    paint({ data, width, height }, { picture }) {
      const luma = new Uint8ClampedArray(data.buffer, 0, width * height);
      for (let i = 0; i < luma.length; i++) luma[i] -= GHOST * (picture.data[i] - 128);
    },
  },
  zoom: { turn: ({ box }) => ({ about: centreOf(box), zoom: 2, radians: 0 }) },
  freeze: { outage: { shows: 'the last frame', seconds: 3, missed: 3 } },
  spin: {
    turn: ({ box }, seconds, truth = box) => ({
      about: centreOf(truth),
      zoom: 1,
      radians: (seconds * Math.PI) / 2,
    }),
  },
  crosshair: {
    paint(picture, { box }) {
      const fill = rectangleFiller(picture.data, { ...picture, format: 'i420' }, [255, 255, 255]);
      const { x, y } = centreOf(box);
      const arm = picture.height / 8;
      fill(x - arm, y - 1, 2 * arm, 2);
      fill(x - 1, y - arm, 2, 2 * arm);
    },
  },
  cut: { outage: { shows: 'black', seconds: 3, missed: 6 }, findWithin: 5 },
};

/** Disturbs a picture in place. Gives the target's box in it, if that is still in view. */
export function disturb(
  disturbance: Disturbance,
  onset: Onset,
  seconds: number,
  picture: Picture,
  truth?: Box,
): Box | undefined {
  disturbance.paint?.(picture, onset, seconds);
  const turn = disturbance.turn?.(onset, seconds, truth);
  if (turn) warp(picture, turn);
  if (!turn || !truth) return truth;
  const centre = turned(centreOf(truth), turn);
  if (centre.x < 0 || centre.y < 0 || centre.x > picture.width || centre.y > picture.height) {
    return undefined;
  }
  const [cos, sin] = [Math.cos, Math.sin].map((f) => turn.zoom * Math.abs(f(turn.radians)));
  const { width, height } = truth;
  return boxAround(centre, cos * width + sin * height, sin * width + cos * height);
}
