import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../support/errors.js';
import { systemClock } from './clock.js';
import type { Config } from './config.js';
import { FrameBuffer } from './frames.js';
import { Link } from './mavlink/link.js';
import type { Check } from './mavlink/rules.js';
import { openTransport } from './mavlink/transport.js';
import { Vehicle } from './mavlink/vehicle.js';
import { mavlinkUrl, openSigning } from './service.js';
import { watchVideo } from './source.js';

const POLL_MS = 50;
const CAMERA_SECONDS = { opening: 15, watching: 2 };
/** Frames that must come within one command's life for motion to be smooth. */
const FRAMES_A_COMMAND = 2;

function check(topic: string, good: unknown, [yes, no]: string[], fix: string): Check {
  return good ? { topic, status: 'ok', detail: yes } : { topic, status: 'fault', detail: no, fix };
}

function judgeVehicle(vehicle: Vehicle, config: Config): Check[] {
  const { heartbeat, telemetry, gimbal, parameters, conflict, blindness } = vehicle;
  const autopilot = check(
    'Autopilot',
    heartbeat?.autopilot,
    [
      `${heartbeat?.autopilot?.name}, system ${vehicle.system}, in ${heartbeat?.modeName}`,
      heartbeat ? 'is not a PX4 or ArduPilot multicopter' : `no heartbeat on ${config.mavlink.url}`,
    ],
    'Check the address, the baud rate and the signing key, and that no patrol is using the link.',
  );
  if (!heartbeat?.autopilot) return [autopilot];
  if (conflict) {
    return [{ topic: 'Autopilot', status: 'fault', detail: conflict, fix: 'Name the right one.' }];
  }
  const position = check(
    'Position',
    telemetry.motionAt(systemClock.now()) && telemetry.fence,
    ['the position and the fence are known', 'the position or home is not reported'],
    'Wait for a satellite fix.',
  );
  const pointing = check(
    gimbal ? 'Gimbal' : 'Attitude',
    !blindness,
    ["the camera's direction is reported", `${blindness}`],
    'Enable gimbal protocol v2 (PX4: MNT_MODE_IN = 4), or set camera.mount to "fixed".',
  );
  const warnings = vehicle.warnings.map((detail): Check => ({
    topic: 'Link',
    status: 'warning',
    detail,
  }));
  return [autopilot, position, pointing, ...warnings, ...parameters.checks];
}

/** Listens to the autopilot and reads the parameters that following relies on. It changes none. */
export async function checkAutopilot(config: Config, seconds = 5): Promise<Check[]> {
  const signing = await openSigning(config, () => undefined);
  const url = mavlinkUrl(config);
  const transport = await openTransport(url).catch(messageOf);
  if (typeof transport === 'string') {
    return [{ topic: 'Autopilot', status: 'fault', detail: transport, fix: 'Check the address.' }];
  }
  const vehicle = new Vehicle(new Link(transport, signing), systemClock, config, false);
  const began = systemClock.now();
  try {
    for (let complete = false; ;) {
      vehicle.tick();
      // Once all is in, one longer wait lets the optional parameters follow.
      await sleep(complete ? 10 * POLL_MS : POLL_MS);
      const checks = judgeVehicle(vehicle, config);
      if (complete || systemClock.now() - began > seconds) return checks;
      complete = vehicle.listened && checks.every(({ status }) => status !== 'fault');
    }
  } finally {
    await transport.close();
  }
}

/** Watches a source for two seconds: does it open, and are its frames new and frequent enough? */
export async function checkCamera(source: string, config: Config): Promise<Check> {
  const topic = 'Camera';
  const frames = new FrameBuffer(systemClock);
  const stop = new AbortController();
  let timer = setTimeout(() => stop.abort(), CAMERA_SECONDS.opening * 1000);
  let trouble = 'no frame came';
  // The buffer holds only about a second of 4K.
  let began: number | undefined;
  try {
    for await (const frame of watchVideo(source, stop.signal, (line) => (trouble = line))) {
      const shot = frames.add(frame);
      if (shot?.id !== 0) continue;
      began = shot.arrived;
      clearTimeout(timer);
      timer = setTimeout(() => stop.abort(), CAMERA_SECONDS.watching * 1000);
    }
  } catch (error) {
    if (!stop.signal.aborted) trouble = messageOf(error);
  } finally {
    clearTimeout(timer);
  }
  const last = frames.latest;
  if (began === undefined || !last) {
    return {
      topic,
      status: 'fault',
      detail: trouble,
      fix: 'Check the source, and that nothing else is using it.',
    };
  }
  const rate = last.id / (systemClock.now() - began);
  const least = FRAMES_A_COMMAND / config.limits.commandSeconds;
  const detail = `${last.frame.width}×${last.frame.height}, ${rate.toFixed()} new frames a second`;
  return check(
    topic,
    rate >= least,
    [detail, detail],
    `Following needs ${Math.ceil(least)} or more.`,
  );
}

/** The checks that a configuration, and a video source if there is one, make possible. */
export async function* checkPatrol(config: Config, source?: string): AsyncGenerator<Check> {
  if (config.mavlink.url) yield* await checkAutopilot(config);
  if (source !== undefined) yield await checkCamera(source, config);
}
