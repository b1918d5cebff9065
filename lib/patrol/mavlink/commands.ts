import { common } from 'node-mavlink';
import type { Clock } from '../clock.js';
import { COMPONENT, type Link } from './link.js';

const RETRY_SECONDS = 0.5;
const TRIES = 3;

/** Sends the companion's commands, and repeats one until it is acknowledged. */
export class Commands {
  readonly #waiting = new Map<number, { send(count: number): void; sent: number; at: number }>();

  constructor(
    private readonly link: Link,
    private readonly clock: Clock,
  ) {
    link.on(common.CommandAck, ({ command, targetComponent }, { system }) => {
      const ours = targetComponent === 0 || targetComponent === COMPONENT.companion;
      if (system === link.system && ours) this.cancel(command);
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

  cancel(command: number): void {
    this.#waiting.delete(command);
  }

  tick(): void {
    const now = this.clock.now();
    for (const [command, entry] of this.#waiting) {
      if (now - entry.at < RETRY_SECONDS) continue;
      entry.send(entry.sent++);
      entry.at = now;
      if (entry.sent === TRIES) this.cancel(command);
    }
  }
}
