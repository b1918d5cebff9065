import type { Order } from '../../orders.js';
import type { StopOutcome } from '../../state.js';
import { now, sleep } from './clock.js';
import type { Line } from './line.js';
import type { Contact } from './polling.js';
import { Refusal, request } from './requests.js';

/** Seconds until Stop is sent again: after a failure, and while there is no answer at all. */
const RETRY = { failed: 0.25, unanswered: 2 };
/** Seconds for which an outcome is shown. */
const SHOWN = 10;

const DOINGS = {
  pick: 'pick',
  'pick-object': 'pick',
  follow: 'follow',
  resume: 'resume',
  unattended: 'switch unattended following',
};

/** Sends the operator's orders, numbered so that the service can tell a late one from a new one. */
export class Orders {
  readonly #sender = crypto.getRandomValues(new Uint32Array(2)).join('-');
  #serial = 0;
  #stopping = false;
  #outcome?: Line & { until: number };

  constructor(
    private readonly contact: Contact,
    private readonly onChange: () => void,
  ) {}

  /** Whether a Stop awaits its confirmation. No other order is sent meanwhile, lest it replace it. */
  get stopping(): boolean {
    return this.#stopping;
  }

  /** What came of the last order, if the operator needs to know. */
  get outcome(): Line | undefined {
    if (this.#stopping) return { text: 'Stopping… Not confirmed yet.', tone: 'doubt' };
    return this.#outcome && now() < this.#outcome.until ? this.#outcome : undefined;
  }

  /** Sends an order once. One that moves the drone must not act long after it was given. */
  async send(name: keyof typeof DOINGS, body: object = {}): Promise<void> {
    if (this.#stopping) return;
    const order = this.#begin();
    try {
      await request(name, { ...body, order });
    } catch (error) {
      const text =
        error instanceof Refusal
          ? `Could not ${DOINGS[name]}: ${error.message}.`
          : `No answer to the order to ${DOINGS[name]}. It may or may not have arrived.`;
      this.#end(order, { text, tone: 'bad' });
    }
  }

  /** Sends Stop until it is answered. Earlier tries stay open, since a slow answer is an answer. */
  async stop(): Promise<void> {
    this.#stopping = true;
    const order = this.#begin();
    while (this.#stopping && order.serial === this.#serial) {
      const attempt = this.#tryStop(order).catch(() => sleep(RETRY.failed));
      await Promise.race([attempt, sleep(RETRY.unanswered)]);
    }
  }

  async #tryStop(order: Order): Promise<void> {
    try {
      const { holding, why }: StopOutcome = await (await request('stop', { order })).json();
      if (this.contact.state?.autopilot === false)
        return this.#end(order, { text: 'No target is tracked now.' });
      this.#end(
        order,
        holding
          ? { text: 'Stop confirmed. The drone has been told to hold.' }
          : { text: `Stop did not hold the drone: ${why}.`, tone: 'bad' },
      );
    } catch (error) {
      if (!(error instanceof Refusal && error.status < 500)) throw error;
      this.#end(order, { text: `Could not stop: ${error.message}.`, tone: 'bad' });
    }
  }

  #begin(): Order {
    const { state, asked } = this.contact;
    this.#outcome = undefined;
    this.onChange();
    const at = state && state.uptime + now() - asked;
    return { sender: this.#sender, serial: ++this.#serial, at };
  }

  #end({ serial }: Order, outcome: Line): void {
    if (serial !== this.#serial) return;
    this.#stopping = false;
    this.#outcome = { ...outcome, until: now() + SHOWN };
    this.onChange();
  }
}
