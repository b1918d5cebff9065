import type { Affine, HeldFrame } from '../../runtime/index.js';
import type { Extent, Point } from '../../support/box.js';
import type { CameraMotion } from '../associate/observation.js';
import { SETTINGS } from '../settings.js';
import { align, detail, GOOD_MATCH, halved, SAME_SCENE } from './alignment.js';
import { gainBetween } from './exposure.js';
import { hasSwitched, lightOf, type Light } from './light.js';

/** The side to which the engine squeezes a frame. */
export const THUMBNAIL_SIDE = 64;

/** What is kept of a frame to measure the next one's motion by. */
export interface Thumbnail {
  frame: Extent;
  /** Its detail at half and at all of `THUMBNAIL_SIDE`. None where no picture was kept. */
  levels: Float32Array[];
  /** At half of that side. */
  brightness: Float32Array;
  light: Light;
}

/** Radians by which the camera may have turned, where no shift explains two pictures. */
const TURNS = [0.08, -0.08, 0.18, -0.18];

/** `pixels` are planar RGB, whose green stands for the brightness. */
export function thumbnailOf({ width, height }: Extent, pixels: Float32Array): Thumbnail {
  const green = pixels.subarray(THUMBNAIL_SIDE ** 2, 2 * THUMBNAIL_SIDE ** 2);
  const brightness = halved(green);
  const levels = [detail(brightness), detail(green)];
  return { frame: { width, height }, levels, brightness, light: lightOf(pixels) };
}

const squeezed = new Float32Array(3 * THUMBNAIL_SIDE ** 2);

export function takeThumbnail(frame: HeldFrame): Thumbnail {
  frame.thumbnail(THUMBNAIL_SIDE, squeezed);
  return thumbnailOf(frame, squeezed);
}

/** A turn of a frame about a place, on a thumbnail's axes. */
function turnAbout(place: Point, angle: number, { width, height }: Extent): Affine {
  const [x, y] = [(2 * place.x) / width - 1, (2 * place.y) / height - 1];
  const cos = Math.cos(angle);
  const [b, d] = [(-Math.sin(angle) * height) / width, (Math.sin(angle) * width) / height];
  return [cos, b, x - cos * x - b * y, d, cos, y - d * x - cos * y];
}

/** What the camera did between two frames. */
export interface CameraChange {
  motion: CameraMotion;
  /** The later frame's, with the polarity that it has come to. */
  light: Light;
  /** How many times brighter it shows the same scene. */
  gain: number;
  /** Whether it shows the same scene in quite another light. */
  switched: boolean;
  /** Whether it shows the same scene, which it does not after a cut or while the picture is blank. */
  same: boolean;
  /** Whether it is the very same picture, as when a stream stalls. */
  frozen: boolean;
}

/**
 * The camera's motion between two frames, which show the same view if their sizes differ. The
 * pictures measure it, and so does a caller's `shift` of the scene `at` a place. Each counts by its
 * precision, and the shift for less where clear pictures contradict it.
 */
export function cameraChange(
  before: Thumbnail,
  after: Thumbnail,
  seconds: number,
  given: { shift?: Point; at?: Point } = {},
): CameraChange {
  const { width, height } = after.frame;
  const [across, down] = [width / before.frame.width, height / before.frame.height];
  const { shift = { x: 0, y: 0 }, at = { x: width / 2, y: height / 2 } } = given;
  const guess = { x: (2 * shift.x) / width, y: (2 * shift.y) / height };
  const { affine, match, inverted } =
    before.levels.length > 0
      ? align(before.levels, after.levels, guess, () =>
          TURNS.map((angle) => turnAbout(at, angle, after.frame)),
        )
      : { affine: [1, 0, 0, 0, 1, 0] as const, match: 0, inverted: false };

  const [a, b, d, e] = [
    affine[0],
    (affine[1] * width) / height,
    (affine[3] * height) / width,
    affine[4],
  ];
  const c = ((affine[2] + 1 - a) * width - b * height) / 2;
  const f = ((affine[5] + 1 - e) * height - d * width) / 2;
  const seen: Affine = [a * across, b * down, c, d * across, e * down, f];
  const expected: Affine = [across, 0, shift.x, 0, down, shift.y];

  const side = Math.max(width, height);
  const least = SETTINGS.cameraNoise * side;
  const [offX, offY] = [0, 3].map((row) =>
    [at.x, at.y, 1].reduce((sum, v, i) => sum + v * (seen[row + i] - expected[row + i]), 0),
  );
  const doubt = given.shift
    ? (least + SETTINGS.shiftError * Math.hypot(shift.x, shift.y)) ** 2 +
      match ** 4 * (offX ** 2 + offY ** 2)
    : (SETTINGS.cameraWander * side) ** 2 * Math.min(seconds, 1);
  // A poor match may be a false one, which is off by as much as the motion that it claims.
  const misfit = 2 * Math.max(GOOD_MATCH - match, 0) * Math.hypot(offX, offY);
  const precision = 1 / (least ** 2 / match ** 8 + misfit ** 2);
  const variance = 1 / (precision + 1 / doubt);
  const mixed = expected.map((value, i) => value + precision * variance * (seen[i] - value));
  const same = match >= SAME_SCENE;
  const polarity = Math.sign(before.light.contrast) * (same && inverted ? -1 : 1);
  const light = { ...after.light, contrast: polarity * after.light.contrast };
  const frozen =
    before.levels.length > 0 &&
    after.levels.every((level, i) => level.every((value, k) => value === before.levels[i][k]));
  const motion = {
    affine: mixed as unknown as Affine,
    variance,
    scale: [across, down] as const,
    cut: !same,
  };
  const gain = same ? gainBetween(before.brightness, after.brightness, affine) : 1;
  const switched = same && hasSwitched(before.light, light);
  return { motion, light, gain, same, frozen, switched };
}
