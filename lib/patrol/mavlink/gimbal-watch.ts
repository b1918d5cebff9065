import { common } from 'node-mavlink';
import type { Command } from '../control/follow.js';
import { DEGREE } from '../control/geometry.js';

/** Slower commands may be lost in a gimbal's dead band. */
const LEAST_RATE = DEGREE;
/** How long, and how far, it may be told to turn without the least change in its attitude. */
const PATIENCE = { seconds: 0.8, angle: 2 * DEGREE };
/** Seconds for which one report can vouch. */
const LONGEST_STEP = 0.25;
const { ENCODER_ERROR, POWER_ERROR, MOTOR_ERROR, SOFTWARE_ERROR, COMMS_ERROR } =
  common.GimbalDeviceErrorFlags;
const FAILURES = ENCODER_ERROR | POWER_ERROR | MOTOR_ERROR | SOFTWARE_ERROR | COMMS_ERROR;

/** Tells a dead gimbal, whose last attitude ArduPilot goes on streaming, from one that is at rest. */
export class GimbalWatch {
  #last?: { time: number; attitude: string };
  #rate = 0;
  #ignored = { seconds: 0, angle: 0 };
  #failed = false;

  get fault(): string | undefined {
    if (this.#failed) return 'the gimbal reports a failure';
    const { seconds, angle } = this.#ignored;
    const dead = seconds > PATIENCE.seconds && angle > PATIENCE.angle;
    return dead ? 'the gimbal does not move when it is told to' : undefined;
  }

  command({ pitchRate, yawRate }: Command['gimbal']): void {
    this.#rate = Math.hypot(pitchRate, yawRate);
  }

  hear(time: number, q: readonly number[], failureFlags: number): void {
    const [last, attitude] = [this.#last, String(q)];
    if (attitude !== last?.attitude) this.reset();
    else if (this.#rate > LEAST_RATE) {
      const step = Math.min(time - last.time, LONGEST_STEP);
      this.#ignored.seconds += step;
      this.#ignored.angle += this.#rate * step;
    }
    this.#last = { time, attitude };
    this.#failed = (failureFlags & FAILURES) !== 0;
  }

  /** One that only stood at the end of its travel gets another try. */
  reset(): void {
    this.#ignored = { seconds: 0, angle: 0 };
  }
}
