import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../support/errors.js';
import type { Trouble } from '../trouble.js';
import type { Alert } from './alert.js';
import { type Channel, Rejection, withoutPicture } from './channel.js';
import type { AlertStore } from './store.js';

/** Seconds: for one delivery, between tries at first and at most, and for the last ones at the end. */
const [TIMEOUT, FIRST_WAIT, LONGEST_WAIT, FAREWELL] = [20, 0.5, 10, 2];
/** Waiting alerts beyond which new ones have no picture, and beyond which they are not queued. */
const [MOST_PICTURES, MOST_ALERTS] = [500, 100_000];

interface Entry {
  /** Held in memory until all of it is on the disk. */
  alert?: Alert;
  onDisk: boolean;
  saving?: Promise<void>;
}

/** Delivers alerts to one receiver, in order and at least once, and keeps them until it has. */
export class AlertQueue {
  readonly #waiting = new Map<string, Entry>();
  #delivering?: Promise<void>;
  #attempt?: AbortController;
  #rest?: AbortController;
  /** Whether an alert has come since the last try began. */
  #news = false;
  #closing = false;
  #closed = false;

  private constructor(
    private readonly store: AlertStore,
    private readonly channel: Channel,
    private readonly trouble: Trouble,
  ) {}

  /** Begins to deliver what an earlier run left. */
  static async open(store: AlertStore, channel: Channel, trouble: Trouble): Promise<AlertQueue> {
    const queue = new AlertQueue(store, channel, trouble);
    for (const id of await store.open()) queue.#waiting.set(id, { onDisk: true });
    queue.#wake();
    return queue;
  }

  /** Returns at once. The disk and the receiver do not wait for each other. */
  add(alert: Alert): void {
    const { size } = this.#waiting;
    if (size >= MOST_ALERTS) {
      return this.trouble.onError(new Error(`${size} are waiting, so new ones are not queued`));
    }
    const entry = { alert: size < MOST_PICTURES ? alert : withoutPicture(alert), onDisk: false };
    this.#waiting.set(alert.id, entry);
    void this.#save(entry);
    this.#wake();
  }

  /** Gives the receiver a last moment. What it has not taken stays on the disk. */
  async close(): Promise<void> {
    this.#closing = true;
    this.#rest?.abort();
    const timer = setTimeout(() => {
      this.#closed = true;
      this.#attempt?.abort();
    }, FAREWELL * 1000);
    await this.#delivering;
    clearTimeout(timer);
    await this.#saveAll();
  }

  #wake(): void {
    this.#news = true;
    this.#rest?.abort();
    this.#delivering ??= Promise.resolve().then(() => this.#deliverAll());
  }

  #save(entry: Entry): Promise<void> | undefined {
    if (!entry.alert) return entry.saving;
    return (entry.saving ??= this.store.save(entry.alert, entry.onDisk).then((saved) => {
      entry.onDisk = saved !== undefined;
      if (saved === 'whole') entry.alert = undefined;
      entry.saving = undefined;
    }));
  }

  async #saveAll(): Promise<void> {
    for (const entry of this.#waiting.values()) if (entry.alert) await this.#save(entry);
  }

  async #deliverAll(): Promise<void> {
    for (let wait = FIRST_WAIT; this.#waiting.size > 0;) {
      this.#news = false;
      const error = await this.#round();
      if (!error) {
        wait = FIRST_WAIT;
        this.trouble.onRecovered();
        continue;
      }
      if (this.#closing) break;
      this.trouble.onError(new Error(`${messageOf(error)} (${this.#waiting.size} waiting)`));
      await this.#saveAll();
      if (this.#news || this.#closing) continue;
      const { signal } = (this.#rest = new AbortController());
      await sleep(wait * 1000, undefined, { signal }).catch(() => undefined);
      wait = Math.min(2 * wait, LONGEST_WAIT);
    }
    this.#delivering = undefined;
  }

  /** Tries each alert, until the receiver is found to be down. Gives the last error. */
  async #round(): Promise<unknown> {
    let failure: unknown;
    for (const [id, entry] of this.#waiting) {
      try {
        if (this.#closed) throw new Error('the service has stopped');
        await this.#deliver(id, entry);
      } catch (error) {
        failure = error;
        if (!(error instanceof Rejection)) break;
      }
    }
    return failure;
  }

  async #deliver(id: string, entry: Entry): Promise<void> {
    const attempt = (this.#attempt = new AbortController());
    const timer = setTimeout(
      () => attempt.abort(new Error(`no answer in ${TIMEOUT} s`)),
      TIMEOUT * 1000,
    );
    try {
      const alert = entry.alert ?? (await this.store.load(id));
      attempt.signal.throwIfAborted();
      if (alert) await this.channel(alert, attempt.signal);
    } finally {
      clearTimeout(timer);
    }
    await entry.saving;
    if (entry.onDisk) await this.store.remove(id);
    this.#waiting.delete(id);
  }
}
