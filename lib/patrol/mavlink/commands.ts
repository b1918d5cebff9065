import { common } from 'node-mavlink';
import type { Clock } from '../clock.js';
import { COMPONENT, type Link } from './link.js';

const RETRY_SECONDS = 0.5;
const TRIES = 3;
const { ACCEPTED, IN_PROGRESS, TEMPORARILY_REJECTED, DENIED, UNSUPPORTED } = common.MavResult;
const REFUSALS: Record<number, string> = {
  [TEMPORARILY_REJECTED]: 'was refused for now',
  [DENIED]: 'was denied',
  [UNSUPPORTED]: 'is not supported',
};

/** Sends the companion's commands, and repeats one until it is acknowledged. */
export class Commands {
  /** Called as a refusal arrives, with the end of a sentence about what was asked. */
  readonly onRefused = new Map<number, (why: string) => void>();
  readonly #waiting = new Map<number, { send(count: number): void; sent: number; at: number }>();

  constructor(
    private readonly link: Link,
    private readonly clock: Clock,
  ) {
    link.on(common.CommandAck, ({ command, result, targetSystem, targetComponent }, { system }) => {
      const ours =
        [0, link.system].includes(targetSystem) &&
        [0, COMPONENT.companion].includes(targetComponent);
      if (system !== link.system || !ours) return;
      this.#waiting.delete(command);
      if (result === ACCEPTED || result === IN_PROGRESS) return;
      this.onRefused.get(command)?.(REFUSALS[result] ?? `was refused (result ${result})`);
    });
  }

  /** Replaces any earlier command of the same kind. */
  send(command: common.MavCmd, params: number[], to?: number): void {
    const send = (count: number) => this.sendOnce(command, params, to, count);
    this.#waiting.set(command, { send, sent: 1, at: this.clock.now() });
    send(0);
  }

  sendOnce(command: common.MavCmd, params: number[], to: number = COMPONENT.autopilot, count = 0) {
    this.link.send(COMPONENT.companion, common.CommandLong, {
      targetSystem: this.link.system,
      targetComponent: to,
      command,
      confirmation: count,
      ...Object.fromEntries(params.map((value, i) => [`_param${i + 1}`, value])),
    });
  }

  tick(): void {
    const now = this.clock.now();
    for (const [command, entry] of this.#waiting) {
      if (now - entry.at < RETRY_SECONDS) continue;
      entry.send(entry.sent++);
      entry.at = now;
      if (entry.sent === TRIES) this.#waiting.delete(command);
    }
  }
}
