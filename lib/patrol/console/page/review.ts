import { element } from './line.js';
import { request, withToken } from './requests.js';
import { flightDetails, flightRow } from './review/flight.js';
import { incidentDetails, incidentRow } from './review/incident.js';
import { listing } from './review/listing.js';
import { failure, note } from './review/parts.js';

/** Seconds. A long flight's events are slow on a radio link. */
const TIMEOUT = 60;

const [list, details] = ['list', 'details'].map(element);
const search = element<HTMLInputElement>('search');
let listed: string | undefined;

/** The address's fragment is `incidents` or `flights`, and then perhaps `/ID`. */
function placeOf(hash: string): { kind: 'incidents' | 'flights'; id?: string } {
  const [, kind, id] = /^#(\w+)(?:\/([\w-]+))?$/.exec(hash) ?? [];
  return { kind: kind === 'flights' ? kind : 'incidents', id };
}

function showList(): void {
  listed = placeOf(location.hash).kind;
  search.hidden = listed === 'flights';
  list.replaceChildren(
    listed === 'flights'
      ? listing('flight', {}, flightRow)
      : listing('incident', { search: search.value }, incidentRow),
  );
}

async function detailsOf({ kind, id }: ReturnType<typeof placeOf>): Promise<HTMLElement[]> {
  if (!id) return [note(`Choose one of the ${kind}.`)];
  const item = await (await request(`${kind}/${id}`, undefined, TIMEOUT)).json();
  return kind === 'flights' ? flightDetails(item) : incidentDetails(item);
}

async function show(): Promise<void> {
  const { hash } = location;
  const place = placeOf(hash);
  if (place.kind !== listed) showList();
  document.body.classList.toggle('item', place.id !== undefined);
  for (const link of document.querySelectorAll<HTMLAnchorElement>('nav a, .row')) {
    link.ariaCurrent = [hash, `#${place.kind}`].includes(link.hash) ? 'page' : null;
  }
  // A player that is only removed keeps its connection, and a browser has six.
  for (const video of details.querySelectorAll('video')) video.src = '';
  details.replaceChildren(note('Loading…'));
  const content = await detailsOf(place).catch((error: unknown) => [failure(error)]);
  if (location.hash === hash) details.replaceChildren(...content);
}

element<HTMLAnchorElement>('live').href = withToken('.');
search.oninput = showList;
window.onhashchange = show;
await show();
