import { common } from 'node-mavlink';
import type { Command } from '../control/follow.js';
import { DEGREE } from '../control/geometry.js';

/** Slower commands may be lost in a gimbal's dead band. */
const LEAST_RATE = 3 * DEGREE;
/** Seconds of such commands that may go by without the least change in the reported attitude. */
const PATIENCE = 0.8;
const { ENCODER_ERROR, POWER_ERROR, MOTOR_ERROR, SOFTWARE_ERROR, COMMS_ERROR } =
  common.GimbalDeviceErrorFlags;
const FAILURES = ENCODER_ERROR | POWER_ERROR | MOTOR_ERROR | SOFTWARE_ERROR | COMMS_ERROR;

/** Tells a dead gimbal, whose last attitude ArduPilot goes on streaming, from one that is at rest. */
export class GimbalWatch {
  #last?: { time: number; attitude: string };
  #turning = false;
  #ignored = 0;
  #failed = false;

  get fault(): string | undefined {
    if (this.#failed) return 'the gimbal reports a failure';
    return this.#ignored > PATIENCE ? 'the gimbal does not move when it is told to' : undefined;
  }

  command({ pitchRate, yawRate }: Command['gimbal']): void {
    this.#turning = Math.hypot(pitchRate, yawRate) > LEAST_RATE;
  }

  hear(time: number, q: readonly number[], failureFlags: number): void {
    const [last, attitude] = [this.#last, String(q)];
    if (attitude !== last?.attitude) this.#ignored = 0;
    else if (this.#turning) this.#ignored += Math.min(time - last.time, PATIENCE / 4);
    this.#last = { time, attitude };
    this.#failed = (failureFlags & FAILURES) !== 0;
  }

  /** One that only stood at the end of its travel gets another try. */
  reset(): void {
    this.#ignored = 0;
  }
}
