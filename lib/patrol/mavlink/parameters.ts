import { common } from 'node-mavlink';
import type { Clock } from '../clock.js';
import { type Autopilot, PX4 } from './autopilots.js';
import { COMPONENT, type Link, type Sender } from './link.js';
import { type Check, judge, type Rule, rulesFor } from './rules.js';

/** Seconds between requests for one parameter: while it is missing, and to notice a change. */
const [ASK_SOON, ASK_AGAIN] = [1, 15];
/** A parameter that may not exist is asked for soon only this often. */
const TRIES = 5;
/** ArduPilot drops the requests that overflow its queue. */
const MOST_A_TICK = 2;

/** The autopilot's parameters that following relies on. They are read, and never written. */
export class Parameters {
  readonly #values = new Map<string, number>();
  readonly #asked = new Map<string, { time: number; count: number }>();
  #autopilot?: Autopilot;
  #mount?: number;
  #rules: Rule[] = [];

  constructor(
    private readonly link: Link,
    private readonly clock: Clock,
    isAutopilot: (sender: Sender) => boolean,
  ) {
    link.on(common.ParamValue, ({ paramId, paramType, paramValue }, sender, payload) => {
      if (!isAutopilot(sender) || !this.#rules.some(({ name }) => name === paramId)) return;
      // PX4 puts an integer's bytes in the float; ArduPilot converts it.
      const bytewise = this.#autopilot === PX4 && paramType === common.MavParamType.INT32;
      this.#values.set(paramId, bytewise ? payload.readInt32LE(0) : paramValue);
    });
  }

  get checks(): Check[] {
    return this.#rules.flatMap((rule) => judge(rule, this.#values.get(rule.name)) ?? []);
  }

  get(name: string): number | undefined {
    return this.#values.get(name);
  }

  /** `mount` is the number of the camera's gimbal. Without an autopilot, all is forgotten. */
  tick(autopilot: Autopilot | undefined, mount: number | undefined): void {
    if (autopilot !== this.#autopilot)
      for (const known of [this.#values, this.#asked]) known.clear();
    if (autopilot !== this.#autopilot || mount !== this.#mount) {
      [this.#autopilot, this.#mount] = [autopilot, mount];
      this.#rules = autopilot ? rulesFor(autopilot, mount) : [];
    }
    for (const { name } of this.#rules.filter((rule) => this.#isDue(rule)).slice(0, MOST_A_TICK)) {
      const count = (this.#asked.get(name)?.count ?? 0) + 1;
      this.#asked.set(name, { time: this.clock.now(), count });
      this.link.send(COMPONENT.companion, common.ParamRequestRead, {
        targetSystem: this.link.system,
        targetComponent: COMPONENT.autopilot,
        paramIndex: -1,
        paramId: name,
      });
    }
  }

  #isDue(rule: Rule): boolean {
    const { time = -Infinity, count = 0 } = this.#asked.get(rule.name) ?? {};
    const value = this.#values.get(rule.name);
    const soon = judge(rule, value)?.status === 'fault' || (value === undefined && count < TRIES);
    return this.clock.now() - time >= (soon ? ASK_SOON : ASK_AGAIN);
  }
}
