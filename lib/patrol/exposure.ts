import type { Point } from '../support/box.js';
import type { Config } from './config.js';
import { sceneShift, type Viewpoint } from './control/ground.js';
import type { Shot } from './frames.js';
import type { Telemetry } from './mavlink/telemetry.js';

/** The drone and its lens as a frame was taken. */
export function exposureOf({ arrived, frame }: Shot, telemetry: Telemetry, config: Config) {
  const taken = arrived - config.camera.latency;
  const { width, height } = frame;
  const lens = { width, height, fieldOfView: telemetry.fieldOfViewAt(taken) };
  return { then: telemetry.poseAt(taken), lens };
}

/** Where a frame was taken from, if the telemetry can say. */
export function viewpointOf(
  shot: Shot,
  telemetry: Telemetry,
  config: Config,
): Viewpoint | undefined {
  const { then, lens } = exposureOf(shot, telemetry, config);
  return then?.motion && { lens, camera: then.camera, position: then.motion.position };
}

/** How the camera's own motion moved the scene at a pixel, if that is known. */
export type CameraShift = (pixel: Point, from: Shot, to: Shot) => Point | undefined;

export function cameraShiftBy(telemetry: Telemetry, config: Config): CameraShift {
  return (pixel, from, to) => {
    const [before, after] = [from, to].map((shot) => viewpointOf(shot, telemetry, config));
    if (!before || !after || before.lens.width !== after.lens.width) return undefined;
    return sceneShift(pixel, before, after, config);
  };
}
