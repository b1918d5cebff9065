import type { Flight, FlightSummary } from '../../../evidence/flights.js';
import { create } from '../create.js';
import { eventRow } from '../events.js';
import { incidentRow } from './incident.js';
import { listing, row } from './listing.js';
import { columns, facts, gallery, heading, mapOf, note } from './parts.js';
import { counted, dateOf, lengthOf } from './words.js';

const lasted = ({ seconds, ended }: FlightSummary) =>
  ended ? lengthOf(seconds) : `${lengthOf(seconds)} so far, or cut off`;

export function flightRow(flight: FlightSummary): HTMLElement {
  return row(`flights/${flight.run}`, [
    `Flight ${flight.run}`,
    `${dateOf(flight.time)} · ${lasted(flight)}`,
  ]);
}

export function flightDetails(flight: Flight): HTMLElement[] {
  const { run, time, events, leftOut, paths } = flight;
  const pictures = events.flatMap(({ picture, type, utc, systemTime, target, frame }) => {
    const caption = `${(utc ?? systemTime).slice(11, 19)} UTC, ${type}`;
    return picture ? { path: `flights/${run}/${picture}`, caption, box: target?.box, frame } : [];
  });
  return [
    heading(`Flight ${run}`, `flights/${run}.zip`),
    columns(
      [
        listing('incident', { run: `${run}` }, incidentRow),
        gallery(pictures),
        leftOut > 0 && note(`The download has ${counted(leftOut, 'earlier event')}.`),
        create('ol', { className: 'events', ariaLabel: 'Events' }, ...events.map(eventRow)),
      ],
      [facts({ Started: dateOf(time), Length: lasted(flight) }), mapOf(paths)],
    ),
  ];
}
