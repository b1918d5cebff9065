import { type PatrolEvent, SELF } from '../../state.js';

function create(tag: string, ...content: (Node | string)[]): HTMLElement {
  const created = document.createElement(tag);
  created.append(...content);
  return created;
}

function rowOf({ uptime, utc, type, by, detail }: PatrolEvent): HTMLElement {
  const time = utc ? `${utc.slice(11, 19)} UTC` : `${uptime.toFixed()} s after start`;
  const rest = [detail, by !== SELF && `(${by})`].filter(Boolean).join(' ');
  return create('li', create('time', time), ' ', create('b', type), ' ', create('span', rest));
}

/** Returns a function that shows events in a list, the newest first. */
export function eventList(list: HTMLElement): (events: PatrolEvent[]) => void {
  let shown: string | undefined;
  return (events) => {
    const latest = JSON.stringify(events);
    if (latest !== shown) list.replaceChildren(...events.map(rowOf).reverse());
    shown = latest;
  };
}
