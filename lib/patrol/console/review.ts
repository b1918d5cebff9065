import { readdir } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import send from 'send';
import { unlessMissing } from '../disk.js';
import type { Evidence } from '../evidence/evidence.js';
import { FILES, type IncidentRecord, mediaOf } from '../evidence/record.js';
import { type Download, replyWithZip } from './download.js';
import { HttpError, notFound, reply, type Site } from './http.js';
import type { IncidentDetails, Listing } from './protocol.js';

type Archive = Pick<Evidence, 'incidents' | 'flights'>;

const PAGE_LENGTH = 50;
const ROUTE = /^\/(incidents|flights)(?:\/([\w-]+)(?:(\.zip)|\/(.+))?)?$/;
const LOGGED_PICTURE = /^part-\d+\/\d+\.jpg$/;

/** The page that begins below `before`, so that a new item shifts nothing. */
function pageOf<T>(all: T[], numberOf: (item: T) => number, query: URLSearchParams): Listing<T> {
  const before = Number(query.get('before') ?? Infinity);
  const rest = all.filter((item) => numberOf(item) < before);
  const items = rest.slice(0, PAGE_LENGTH);
  return {
    total: all.length,
    items,
    next: rest.length > PAGE_LENGTH ? numberOf(items[PAGE_LENGTH - 1]) : undefined,
  };
}

function matches(record: IncidentRecord, query: URLSearchParams): boolean {
  const { rule, zone, kind, pickedBy, opened, id, run } = record;
  const text = [rule, zone, kind, pickedBy, opened.time, id].join(' ').toLowerCase();
  const words = (query.get('search') ?? '').toLowerCase().split(' ');
  return (
    (!query.has('run') || run === Number(query.get('run'))) &&
    words.every((word) => text.includes(word))
  );
}

function replyWithFile(
  request: IncomingMessage,
  response: ServerResponse,
  root: string,
  name: string,
) {
  return new Promise<void>((resolve, reject) => {
    send(request, name, { root, cacheControl: false })
      .on('error', ({ status }) =>
        reject(status === 404 ? notFound('file') : new HttpError(status, `cannot send ${name}`)),
      )
      .pipe(response);
    finished(response).then(resolve, () => resolve());
  });
}

async function filesOfIncident(
  { incidents }: Archive,
  live: IncidentRecord,
  prefix = '',
): Promise<Download[]> {
  const record = { ...live };
  const media = mediaOf(record).map((name) => ({
    name,
    path: join(incidents.folderOf(record.id), name),
    bytes: name === FILES.video ? record.video?.bytes : undefined,
  }));
  const paths = await incidents.pathsOf(record.id);
  const files = [
    { name: FILES.record, json: record },
    ...(paths ? [{ name: FILES.paths, json: paths }] : []),
    ...media,
  ];
  return files.map((file) => ({ ...file, name: prefix + file.name }));
}

async function filesOfFlight(archive: Archive, run: number): Promise<Download[]> {
  const { flights, incidents } = archive;
  const flight = await flights.get(run);
  if (!flight) throw notFound('flight');
  const files: Download[] = [{ name: FILES.paths, json: flight.paths }];
  for (const part of flight.parts) {
    for (const name of (await readdir(join(flights.folder, part)).catch(unlessMissing)) ?? []) {
      files.push({ name: `${part}/${name}`, path: join(flights.folder, part, name) });
    }
  }
  for (const record of await incidents.list()) {
    if (record.run === run)
      files.push(...(await filesOfIncident(archive, record, `incidents/${record.id}/`)));
  }
  return files;
}

/** Answers the `GET` requests for past incidents and flights. */
export function reviewOf(archive: Archive): Site['serve'] {
  const { incidents, flights } = archive;
  return async (request, response, { pathname, searchParams: query }) => {
    const [, kind, id, zip, file] = ROUTE.exec(pathname) ?? [];
    if (!kind) throw notFound();
    if (kind === 'flights') {
      if (!id)
        return reply(
          response,
          pageOf(await flights.list(), ({ run }) => run, query),
        );
      if (zip)
        return replyWithZip(
          response,
          `flight-${Number(id)}`,
          await filesOfFlight(archive, Number(id)),
        );
      if (LOGGED_PICTURE.test(file)) return replyWithFile(request, response, flights.folder, file);
      const flight = !file && (await flights.get(Number(id)));
      if (!flight) throw notFound('flight');
      return reply(response, flight);
    }
    if (!id) {
      const found = (await incidents.list()).filter((record) => matches(record, query));
      return reply(
        response,
        pageOf(found, ({ serial }) => serial, query),
      );
    }
    const record = await incidents.get(id);
    if (!record) throw notFound('incident');
    if (zip)
      return replyWithZip(response, `incident-${id}`, await filesOfIncident(archive, record));
    if (!file)
      return reply(response, {
        ...record,
        paths: await incidents.pathsOf(id),
      } satisfies IncidentDetails);
    if (!mediaOf(record).includes(file)) throw notFound('file');
    return replyWithFile(request, response, incidents.folderOf(id), file);
  };
}
