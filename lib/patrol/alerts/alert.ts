import type { Box, Extent } from '../../support/box.js';
import type { Kind } from '../../tracker/index.js';
import type { Place } from '../control/geometry.js';
import type { Incident } from '../state.js';

export const ALERT_VERSION = 1;

/** What a webhook or a broker is sent, and what the queue stores. */
export interface Alert {
  version: number;
  /** The incident's. A receiver may be sent one alert twice. */
  id: string;
  /** Which drone or camera it comes from. */
  source: string;
  /** ISO 8601. */
  time: string;
  text: string;
  rule: string;
  zone?: string;
  kind: Kind;
  place?: Place;
  box: Box;
  /** The size of the frame that `box` refers to. */
  frame?: Extent;
  /** A JPEG in base64, with the boxes drawn. */
  picture?: string;
}

/** Such as `Night: person in Yard`. */
export function headlineOf({ rule, kind, zone }: Incident): string {
  return `${rule}: ${kind}${zone === undefined ? '' : ` in ${zone}`}`;
}

/** The end of the id tells a repeat from a new alert. */
export function statusTextOf(incident: Incident): string {
  const { id, place, opened } = incident;
  const where = place ? ` at ${place.latitude.toFixed(5)},${place.longitude.toFixed(5)}` : '';
  return `Kestrel ${headlineOf(incident)}${where} ${opened.time.slice(11, 19)}Z (${id.slice(-4)})`;
}

export function alertOf(incident: Incident, source: string, frame?: Extent): Alert {
  const { id, opened, rule, zone, kind, place, box } = incident;
  return {
    ...{ version: ALERT_VERSION, id, source, time: opened.time, text: headlineOf(incident) },
    ...{
      rule,
      zone,
      kind,
      place,
      box,
      frame: frame && { width: frame.width, height: frame.height },
    },
  };
}
