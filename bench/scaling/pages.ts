// The requests that the browser pages make, over loopback. A browser's drawing is not timed.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FILES, RECORD_VERSION, type IncidentRecord } from '../../lib/patrol/evidence/record.js';
import { incidentId } from '../../lib/patrol/incident-id.js';
import { load } from '../built.js';
import { time } from '../timing.js';
import type { Part } from './part.js';

const { pickInBrowser }: typeof import('../../lib/cli/picker/server.js') =
  await load('cli/picker/server.js');
const { listen }: typeof import('../../lib/patrol/console/http.js') =
  await load('patrol/console/http.js');
const { reviewOf }: typeof import('../../lib/patrol/console/review.js') = await load(
  'patrol/console/review.js',
);
const { FlightLog }: typeof import('../../lib/patrol/evidence/flights.js') = await load(
  'patrol/evidence/flights.js',
);
const { IncidentStore }: typeof import('../../lib/patrol/evidence/store.js') = await load(
  'patrol/evidence/store.js',
);
const { openStills }: typeof import('../../lib/video/stills.js') = await load('video/stills.js');

/** `address` has the site's token in it. */
async function ask(address: string, path: string, body?: object): Promise<string> {
  const { origin, searchParams } = new URL(address);
  const response = await fetch(`${origin}/${path}`, {
    headers: { authorization: `Bearer ${searchParams.get('token')}` },
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return Buffer.from(await response.arrayBuffer()).toString('latin1');
}

export const timePicker: Part = async function* (workspace) {
  const { signal } = new AbortController();
  for (const [size, places] of [
    ['720p', [6, 60]],
    ['4K', [0.5]],
  ] as const) {
    const name = await workspace.video(size);
    yield time(`The picker opens ${size}`, 3, () => openStills(name, {}, signal));
    const options = { name, stills: await openStills(name, {}, signal), signal };
    let picking: Promise<unknown> | undefined;
    const address = await new Promise<string>((onListening, fail) => {
      picking = pickInBrowser({ ...options, engine: workspace.engine, onListening }).catch(fail);
    });
    let still = 0;
    for (const minutes of places) {
      yield time(`The picker shows ${size}, ${minutes} minutes in`, 5, () =>
        ask(address, `picture?at=${60 * minutes + ++still / 3}`),
      );
    }
    await ask(address, 'start', { still, targets: [{ x: 1, y: 1 }] });
    await picking;
  }
};

function storeIncidents(folder: string, count: number): void {
  for (let serial = 1; serial <= count; serial++) {
    const stamp = { uptime: serial, time: new Date().toISOString() };
    const record: IncidentRecord = {
      ...{ version: RECORD_VERSION, serial, id: incidentId(stamp), run: 1, bytes: 9000 },
      ...{ rule: `rule-${serial}-`, zone: 'yard', kind: 'person', followed: false },
      ...{ opened: stamp, seen: stamp, closed: stamp },
      pictures: [1, 2, 3].map((number) => ({ file: `${number}.jpg`, time: stamp.time })),
    };
    mkdirSync(join(folder, record.id), { recursive: true });
    writeFileSync(join(folder, record.id, FILES.record), JSON.stringify(record));
  }
}

export const timeReview: Part = async function* (workspace) {
  for (const count of [1000, 10_000]) {
    const folder = join(workspace.folder, `incidents-${count}`);
    storeIncidents(folder, count);
    const open = () =>
      new IncidentStore({
        ...{ folder, megabytes: 1000, days: 30, recording: false, date: Date.now },
        onError: console.error,
        onRecovered: () => undefined,
      });
    const name = `${count.toLocaleString('en')} incidents`;
    yield time(`Review reads ${name}, once in a run`, 2, () => open().list());
    const serve = reviewOf({ incidents: open(), flights: new FlightLog(folder) });
    const { url, close } = await listen({ name: 'the review', serve });
    for (const [what, query, total] of [
      ['lists a page of', '', count],
      ['searches', '?search=person+rule-7-', 1],
    ] as const) {
      yield time(`Review ${what} ${name}`, 50, async () => {
        const listing = JSON.parse(await ask(url, `incidents${query}`));
        if (listing.total !== total) throw new Error(`${listing.total} incidents were found`);
      });
    }
    await close();
  }
};
