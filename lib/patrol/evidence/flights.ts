import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Extent } from '../../support/box.js';
import { parseLine, readLines, unlessMissing } from '../disk.js';
import { EVENTS_FILE, LOG_VERSION, PART, PATH_FILE } from '../log.js';
import type { PatrolEvent } from '../state.js';
import { type PathPoint, type Paths, toGeoJson } from './paths.js';

export interface LoggedEvent extends PatrolEvent {
  version: number;
  run: number;
  systemTime: string;
  /** In a `Flight`, with its part's name before it. */
  picture?: string;
  frame?: Extent;
}

/** One run of the service. */
export interface FlightSummary {
  run: number;
  /** When it started, in ISO 8601. */
  time: string;
  /** Until its last event. */
  seconds: number;
  ended: boolean;
  /** The folders of the log that hold it. */
  parts: string[];
}

export interface Flight extends FlightSummary {
  events: LoggedEvent[];
  /** How many earlier events are not in `events`. */
  leftOut: number;
  paths: Paths;
}

interface ReadPart {
  size: number;
  last?: LoggedEvent;
}

const MOST_EVENTS = 5000;

const timeOf = ({ utc, systemTime }: LoggedEvent) => utc ?? systemTime;

const isEvent = (event?: LoggedEvent): event is LoggedEvent =>
  event?.version === LOG_VERSION &&
  Number.isFinite(event.run + event.uptime + Date.parse(timeOf(event)));

function lastEventIn(text: string): LoggedEvent | undefined {
  return parseLine(text.split('\n').findLast((line) => isEvent(parseLine(line))) ?? '');
}

/** Reads the event log, of this release or of 0.1.0, as flights. */
export class FlightLog {
  /** By a part's name. */
  #known = new Map<string, ReadPart>();

  constructor(readonly folder: string) {}

  /** The newest first. */
  async list(): Promise<FlightSummary[]> {
    const names = ((await readdir(this.folder).catch(unlessMissing)) ?? []).filter((name) =>
      PART.test(name),
    );
    names.sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
    const known = new Map<string, ReadPart>();
    const flights = new Map<number, FlightSummary>();
    let latest: FlightSummary | undefined;
    for (const name of names) {
      const part = await this.#read(name).catch(unlessMissing);
      if (part) known.set(name, part);
      const last = part?.last;
      if (!last) {
        // It holds only more of the path.
        if (latest && !latest.ended) latest.parts.push(name);
        continue;
      }
      const { run, uptime, type } = last;
      // The last event is the likeliest to have the satellites' time.
      const time = new Date(Date.parse(timeOf(last)) - 1000 * uptime).toISOString();
      const parts = [...(flights.get(run)?.parts ?? []), name];
      flights.set(run, (latest = { run, time, seconds: uptime, ended: type === 'ended', parts }));
    }
    this.#known = known;
    return [...flights.values()].sort((a, b) => b.run - a.run);
  }

  async get(run: number): Promise<Flight | undefined> {
    const summary = (await this.list()).find((flight) => flight.run === run);
    if (!summary) return undefined;
    const [events, points, flown]: [LoggedEvent[], PathPoint[], PathPoint[]] = [[], [], []];
    for (const part of summary.parts) {
      for await (const point of readLines<PathPoint>(join(this.folder, part, PATH_FILE)))
        flown.push({ ...point, path: 'drone' });
      for await (const event of readLines<LoggedEvent>(join(this.folder, part, EVENTS_FILE))) {
        if (!isEvent(event)) continue;
        events.push({ ...event, picture: event.picture && `${part}/${event.picture}` });
        for (const path of ['drone', 'target'] as const) {
          const { latitude, longitude } = event[path] ?? {};
          if (latitude !== undefined && longitude !== undefined)
            points.push({ path, latitude, longitude, time: timeOf(event) });
        }
      }
    }
    // 0.1.0 logged the drone's place only with each event.
    const paths = toGeoJson(
      flown.length > 0 ? flown.concat(points.filter(({ path }) => path === 'target')) : points,
      'target',
    );
    const leftOut = Math.max(events.length - MOST_EVENTS, 0);
    return { ...summary, events: events.slice(leftOut), leftOut, paths };
  }

  async #read(name: string): Promise<ReadPart> {
    const path = join(this.folder, name, EVENTS_FILE);
    const [{ size }, known] = [await stat(path), this.#known.get(name)];
    return known?.size === size ? known : { size, last: lastEventIn(await readFile(path, 'utf8')) };
  }
}
