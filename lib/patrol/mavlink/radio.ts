import { common } from 'node-mavlink';
import type { Clock } from '../clock.js';
import type { Link, Sender } from './link.js';

/** Pulse widths, in microseconds. Others mean that the channel is missing. */
const [LEAST, OFF_BELOW, ON_ABOVE, MOST] = [800, 1300, 1700, 2200];
/** Seconds of silence after which the switch's position is unknown. */
const LIFE = 1;

/** The pilot's RC channels, as the autopilot reports them. */
export class Radio {
  /** Called when the consent switch is thrown. One that is found on is no one's consent. */
  onSwitch?: (on: boolean) => void;
  /** Called after each report. */
  onChannels?: () => void;
  #pulses: number[] = [];
  #heard = -Infinity;
  #on?: boolean;

  constructor(
    link: Link,
    clock: Clock,
    consentChannel: number | undefined,
    isAutopilot: (sender: Sender) => boolean,
  ) {
    link.on(common.RcChannels, (message, sender) => {
      if (!isAutopilot(sender)) return;
      this.#pulses = Array.from(
        { length: Math.min(message.chancount, 18) },
        (_, i) => message[`chan${i + 1}Raw` as 'chan1Raw'],
      );
      if (clock.now() - this.#heard > LIFE) this.#on = undefined;
      this.#heard = clock.now();
      if (consentChannel) this.#hearSwitch(this.pulse(consentChannel));
      this.onChannels?.();
    });
  }

  /** Channels count from 1. */
  pulse(channel: number): number | undefined {
    const pulse = this.#pulses[channel - 1];
    return pulse >= LEAST && pulse <= MOST ? pulse : undefined;
  }

  #hearSwitch(pulse: number | undefined): void {
    const before = this.#on;
    if (pulse === undefined) this.#on = undefined;
    else if (pulse < OFF_BELOW || pulse > ON_ABOVE) this.#on = pulse > ON_ABOVE;
    if (before !== undefined && this.#on === !before) this.onSwitch?.(!before);
  }
}
