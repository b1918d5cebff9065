import { z } from 'zod';
import { validate } from '../support/validate.js';
import type { StopOutcome } from './state.js';

export const orderSchema = z.strictObject({
  /** Names one console, for as long as it counts its orders. */
  sender: z.string().min(1).max(64),
  /** Rises with each order. A retry keeps it. */
  serial: z.int().min(0),
  /** The service's uptime when the order was given, or at the most. */
  at: z.number().optional(),
});

/** Places an order among the others, when it may arrive late or twice. */
export type Order = z.infer<typeof orderSchema>;

const MOST_SENDERS = 256;
const LATE = 'a later order has replaced this one';

/** The last order that was carried out for each sender. */
export class Orders {
  readonly #last = new Map<string, { serial: number; at: number; stop?: StopOutcome }>();

  constructor(private readonly uptime: () => number) {}

  /** Why an order comes too late. */
  refusal(order: Order | undefined): string | undefined {
    if (!order) return undefined;
    const { sender, serial, at = Infinity } = validate('order', orderSchema, order);
    if (this.#last.get(sender)?.serial === serial) return 'this order was carried out already';
    const replaced = [...this.#last].some(([name, last]) =>
      name === sender ? last.serial > serial : last.at > at,
    );
    return replaced ? LATE : undefined;
  }

  /** Records an order that was carried out. One without a place was given just now. */
  note({ sender = '', serial = 0, at = Infinity }: Partial<Order> = {}, stop?: StopOutcome): void {
    this.#last.delete(sender);
    this.#last.set(sender, { serial, at: Math.min(at, this.uptime()), stop });
    if (this.#last.size > MOST_SENDERS) this.#last.delete([...this.#last.keys()][0]);
  }

  /** Carries out a stop once. A retry gets the first answer. */
  stop(order: Order | undefined, act: () => StopOutcome): StopOutcome {
    const why = this.refusal(order);
    const last = order && this.#last.get(order.sender);
    if (last?.stop && last.serial === order?.serial) return last.stop;
    if (why) return { holding: false, why };
    const outcome = act();
    this.note(order, outcome);
    return outcome;
  }
}
