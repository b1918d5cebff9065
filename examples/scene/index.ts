import { drawLand } from '../../lib/patrol/sim/scene/land.js';
import { shoot } from '../../lib/patrol/sim/scene/projection.js';
import { type Outfit, Walker } from '../../lib/patrol/sim/scene/walker.js';
import type { Box } from '../../lib/support/box.js';
import { Random } from '../../lib/support/random.js';
import { Camera } from './camera.js';

export interface SceneOptions {
  /** A smaller picture shows less land; the walker stays about 12 by 29 pixels. */
  width?: number;
  height?: number;
  /** With fewer than 150, the walker may not be out from under the tree by the end. */
  frames?: number;
  seed?: number;
  /** A second walker, dressed much the same, who passes close by 30% of the way through. */
  lookalike?: boolean;
  /** A tree that hides the target 62% of the way through, for about 25 frames. */
  occluder?: boolean;
  /** Without the target, all else is the same, pixel for pixel. */
  target?: boolean;
}

export interface Truth {
  /** Where the target is, seen or not. */
  box: Box;
  /** The share of the box that shows, from 0 to 1. */
  visible: number;
  lookalike?: Box;
}

export interface SceneFrame {
  data: Uint8Array;
  width: number;
  height: number;
  format: 'rgb';
  time: number;
}

export interface Scene {
  width: number;
  height: number;
  frames: number;
  frameRate: number;
  /** Renders any frame, in any order, into new memory. */
  frame(index: number): SceneFrame;
  truth(index: number): Truth;
}

const FRAME_RATE = 30;
/** Pixels a frame. */
const PACE = 1.5;
const [PASSING, HIDING] = [0.3, 0.62];

const TARGET: Outfit = {
  jacket: [204, 52, 44],
  trousers: [40, 50, 78],
  hair: [48, 36, 30],
  pack: [220, 190, 84],
};
const LOOKALIKE: Outfit = {
  jacket: [198, 78, 50],
  trousers: [62, 62, 66],
  hair: [96, 70, 44],
  pack: [92, 104, 116],
};

/** A walker on a footpath, filmed by a drone that drifts as it follows. */
export function createScene(options: SceneOptions = {}): Scene {
  const { width = 1280, height = 720, frames = 300, seed = 1 } = options;
  const { lookalike = true, occluder = true, target = true } = options;
  const random = new Random(seed);
  const wave = (period: number) => {
    const phase = random.between(0, 2 * Math.PI);
    return (at: number) => Math.sin(phase + (2 * Math.PI * at) / period);
  };
  const [bend, wiggle] = [wave(900), wave(310)];
  const [sway, surge, shake, yaw, climb] = [190, 260, 23, 340, 420].map(wave);

  // Room for the camera's drift, turn and zoom, so that it never sees the land's edge.
  const margin = Math.ceil(0.1 * (width + height)) + 40;
  const startX = width / 2 + margin;
  const size = { width: Math.ceil(2 * startX + PACE * frames), height: height + 2 * margin };
  const path = (x: number) => size.height / 2 + 30 * bend(x) + 7 * wiggle(x);
  const xAt = (index: number) => startX + PACE * index;

  const treeX = xAt(HIDING * frames);
  const occluders = occluder ? [{ x: treeX, y: path(treeX) - 8, radius: 28 }] : [];
  const land = drawLand({ ...size, path, occluders }, random);

  function stage(index: number) {
    const x = xAt(index);
    const centre = {
      x: x + 0.1 * width * surge(index) + 0.7 * shake(index),
      y: size.height / 2 + 0.05 * height * sway(index) + 0.7 * shake(1.37 * index),
    };
    const camera = new Camera(width, height, centre, 0.05 * yaw(index), 1 + 0.06 * climb(index));
    const walk = (outfit: Outfit, at: number, heading: number) => {
      const feet = { x: at, y: path(at) + 6 * heading };
      return new Walker(
        outfit,
        { feet, facing: { x: heading, y: 0 }, stride: 0.24 * index + heading },
        camera,
      );
    };
    const other = lookalike ? walk(LOOKALIKE, 2 * xAt(PASSING * frames) - x, -1) : undefined;
    return { camera, walker: walk(TARGET, x, 1), other };
  }

  return {
    width,
    height,
    frames,
    frameRate: FRAME_RATE,
    frame(index) {
      const { camera, walker, other } = stage(index);
      const data = shoot(camera, land);
      other?.draw(data, land);
      if (target) walker.draw(data, land);
      return { data, width, height, format: 'rgb', time: index / FRAME_RATE };
    },
    truth(index) {
      const { walker, other } = stage(index);
      const visible = target ? walker.visibleOn(land) : 0;
      return { box: walker.box, visible, lookalike: other?.box };
    },
  };
}
