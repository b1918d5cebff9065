import { readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { systemClock } from '../clock.js';
import { bytesIn, parseLine, unlessMissing } from '../disk.js';
import { INCIDENT_ID } from '../incident-id.js';
import { Draft, writeRecord } from './draft.js';
import type { Paths } from './paths.js';
import { type Facts, FILES, type IncidentRecord, RECORD_VERSION, recordSchema } from './record.js';
import { HeldRoom, HELD_BYTES } from './held-room.js';

export interface StoreOptions {
  folder: string;
  megabytes: number;
  days: number;
  /** Whether new incidents are expected, and room should be held for them. */
  recording: boolean;
  /** Milliseconds since 1970, by the best clock that is known. */
  date(): number;
  /** Told each time that writing has failed. It is tried again. */
  onError(error: unknown): void;
  onRecovered(): void;
}

/** A folder. One whose record cannot be read is not shown, but counts towards the limits. */
interface Entry {
  record?: IncidentRecord;
  draft?: Draft;
  unreadable?: { bytes: number; date: number };
}

const SAVE_SECONDS = 1;
const DAY = 86_400_000;
/** A clock that reads earlier has not been set. */
const EARLIEST = Date.UTC(2026, 0);
/** Bytes in memory, past which no more video and pictures are taken. */
const MOST_BACKLOG = 64e6;
const FULL = ['ENOSPC', 'EDQUOT'];

const bytesOf = ({ record, draft, unreadable }: Entry) =>
  draft?.bytes ?? record?.bytes ?? unreadable?.bytes ?? 0;
const dateOf = ({ record, unreadable }: Entry) =>
  record ? Date.parse(record.dated ?? record.opened.time) : (unreadable?.date ?? NaN);

async function readEntry(folder: string): Promise<Entry> {
  const text = await readFile(join(folder, FILES.record), 'utf8').catch(() => '');
  const { data: record } = recordSchema.safeParse(parseLine(text));
  if (record?.bytes !== undefined) return { record };
  const bytes = await bytesIn(folder);
  if (!record) return { unreadable: { bytes, date: (await stat(folder)).mtimeMs } };
  const draft = new Draft(folder, record);
  if (!record.closed) draft.update({ closed: record.seen, why: 'the service was cut off' });
  draft.bytes = bytes;
  draft.finish();
  return { record, draft };
}

/** Incidents on the disk, a folder each, within a size and an age. One write is under way at a time. */
export class IncidentStore {
  /** By id, the oldest first. */
  #entries = new Map<string, Entry>();
  readonly #drafts = new Set<Draft>();
  readonly #room: HeldRoom;
  #serial = 0;
  #loading?: Promise<void>;
  #saving = Promise.resolve();
  #next?: Promise<void>;
  #stopTimer?: () => void;

  constructor(private readonly options: StoreOptions) {
    this.#room = new HeldRoom(join(options.folder, 'held-room'));
  }

  /** Reads the folder in the background, and completes what a crash has left open. */
  start(): void {
    this.#stopTimer = systemClock.every(SAVE_SECONDS, () => void this.save());
    void this.save();
  }

  begin(facts: Facts): Draft {
    const record: IncidentRecord = {
      version: RECORD_VERSION,
      serial: ++this.#serial,
      ...facts,
      pictures: [],
    };
    const draft = new Draft(this.folderOf(facts.id), record);
    this.#entries.set(facts.id, { record, draft });
    this.#drafts.add(draft);
    void this.save();
    return draft;
  }

  /** Why no more video or pictures can be taken now. */
  get refusal(): string | undefined {
    let [bytes, backlog] = [0, 0];
    for (const draft of this.#drafts)
      [bytes, backlog] = [bytes + draft.bytes, backlog + draft.backlog];
    if (backlog > MOST_BACKLOG) return 'the disk could not take it';
    return bytes > this.#budget / 2
      ? 'the open incidents took half of evidence.megabytes'
      : undefined;
  }

  folderOf(id: string): string {
    return join(this.options.folder, id);
  }

  /** The newest first. */
  async list(): Promise<IncidentRecord[]> {
    await this.#load().catch(() => undefined);
    return [...this.#entries.values()].flatMap(({ record }) => record ?? []).reverse();
  }

  async get(id: string): Promise<IncidentRecord | undefined> {
    await this.#load().catch(() => undefined);
    return this.#entries.get(id)?.record;
  }

  async pathsOf(id: string): Promise<Paths | undefined> {
    const draft = this.#entries.get(id)?.draft;
    if (draft) return draft.paths();
    return parseLine(
      (await readFile(join(this.folderOf(id), FILES.paths), 'utf8').catch(unlessMissing)) ?? '',
    );
  }

  /** Resolves when all that was added before has been tried. A failure goes to `onError`. */
  save(): Promise<void> {
    return (this.#next ??= this.#saving =
      this.#saving.then(() => {
        this.#next = undefined;
        return this.#saveAll().then(this.options.onRecovered, this.options.onError);
      }));
  }

  close(): Promise<void> {
    this.#stopTimer?.();
    return this.save();
  }

  get #budget(): number {
    return this.options.megabytes * 1e6 - HELD_BYTES;
  }

  #load(): Promise<void> {
    return (this.#loading ??= this.#readFolder().catch((error: unknown) => {
      this.#loading = undefined;
      throw error;
    }));
  }

  async #readFolder(): Promise<void> {
    const found = await readdir(this.options.folder, { withFileTypes: true }).catch(unlessMissing);
    const ids = (found ?? [])
      .filter((entry) => entry.isDirectory() && INCIDENT_ID.test(entry.name))
      .map(({ name }) => name);
    const old = await pLimit(2).map(
      ids,
      async (id) => [id, await readEntry(this.folderOf(id))] as const,
    );
    const last = old.reduce((most, [, { record }]) => Math.max(most, record?.serial ?? 0), 0);
    // A record that cannot be read may be a later release's, so it is not the first to be deleted.
    const rank = ([, { record }]: (typeof old)[number]) => record?.serial ?? last + 1;
    old.sort((a, b) => rank(a) - rank(b));
    // Nothing has been saved yet of the incidents that began meanwhile.
    for (const { record } of this.#drafts) record.serial += last;
    this.#serial += last;
    this.#entries = new Map([...old, ...this.#entries]);
    for (const [, { draft }] of old) if (draft) this.#drafts.add(draft);
  }

  async #saveAll(): Promise<void> {
    await this.#load();
    const errors: unknown[] = [];
    const attempt = (step: Promise<unknown>) => step.catch((error: unknown) => errors.push(error));
    await attempt(this.#deleteOld());
    if (!this.options.recording && this.#drafts.size === 0 && errors.length === 0) return;
    await attempt(this.#room.take());
    for (const draft of [...this.#drafts]) await attempt(this.#saveDraft(draft));
    if (errors.length > 0) throw errors[0];
    if (!this.#room.held) throw new Error('the disk is full, so video waits in memory');
  }

  async #saveDraft(draft: Draft): Promise<void> {
    const complete = await draft
      .save(this.#room.held)
      .catch(async (error: NodeJS.ErrnoException) => {
        if (!FULL.includes(`${error.code}`)) throw error;
        await this.#room.release();
        return draft.save(false);
      });
    if (!complete) return;
    this.#drafts.delete(draft);
    this.#entries.set(draft.record.id, { record: draft.record });
  }

  /** Only the limits delete an incident. A full disk does not. */
  async #deleteOld(): Promise<void> {
    const now = this.options.date();
    let excess = -this.#budget;
    for (const entry of this.#entries.values()) excess += bytesOf(entry);
    for (const [id, entry] of [...this.#entries]) {
      if (entry.draft) continue;
      const date = dateOf(entry);
      if (excess > 0 || (date >= EARLIEST && now - date > this.options.days * DAY)) {
        await rm(join(this.folderOf(id), FILES.record), { force: true });
        await rm(this.folderOf(id), { recursive: true, force: true });
        this.#entries.delete(id);
        excess -= bytesOf(entry);
      } else if (entry.record && date < EARLIEST && now >= EARLIEST) {
        entry.record.dated = new Date(now).toISOString();
        await writeRecord(this.folderOf(id), entry.record);
      }
    }
  }
}
