import { randomBytes } from 'node:crypto';
import type { Stamp } from './state.js';

export const INCIDENT_ID = /^[0-9TZ]+-[0-9a-f]{8}$/;

/** Unique, and safe as a file's name. */
export function incidentId({ time }: Stamp): string {
  return `${time.replace(/[-:]|\.\d+/g, '')}-${randomBytes(4).toString('hex')}`;
}
