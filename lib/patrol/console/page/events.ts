import { type PatrolEvent, SELF } from '../../state.js';
import { create } from './create.js';

export function eventRow({ uptime, utc, type, by, detail }: PatrolEvent): HTMLElement {
  const time = utc ? `${utc.slice(11, 19)} UTC` : `${uptime.toFixed()} s after start`;
  const rest = [detail, by !== SELF && `(${by})`].filter(Boolean).join(' ');
  return create(
    'li',
    {},
    create('time', {}, time),
    ' ',
    create('b', {}, type),
    ' ',
    create('span', {}, rest),
  );
}
