import type { ConsoleState } from '../protocol.js';
import { create, listOf } from './create.js';
import type { Line } from './line.js';
import { withToken } from './requests.js';
import { titleOf } from './titles.js';

/** Seconds for which a new incident is shown over the picture. */
const SHOWN = 10;

interface Alert {
  id: string;
  title: string;
  detail: string;
  review?: boolean;
}

export function alertNotice({ incidents, uptime }: ConsoleState): Line | undefined {
  const recent = incidents.filter(({ opened }) => uptime - opened.uptime <= SHOWN);
  const [newest] = recent.sort((a, b) => b.opened.uptime - a.opened.uptime);
  const more = recent.length > 1 ? `, and ${recent.length - 1} more` : '';
  return newest && { text: `Alert: ${titleOf(newest)}${more}`, tone: 'alert' };
}

/** Returns a function that lists the open incidents, the newest first. */
export function alertList(
  list: HTMLElement,
  onPick: (incident: string) => void,
): (state: ConsoleState) => void {
  const show = listOf(list, ({ id, title, detail, review }: Alert) =>
    create(
      'li',
      {},
      create(
        'a',
        review ? { href: `${withToken('review')}#incidents/${id}` } : {},
        create('b', {}, title),
        create('span', {}, detail),
      ),
      create('button', { onclick: () => onPick(id), value: id }, 'Pick'),
    ),
  );
  return ({ incidents, objects, target, review }) => {
    const newestFirst = incidents.toSorted((a, b) => b.opened.uptime - a.opened.uptime);
    show(
      newestFirst.map(({ id, rule, opened, ...rest }) => {
        return {
          id,
          title: titleOf(rest),
          detail: `${opened.time.slice(11, 19)} UTC · ${rule}`,
          review,
        };
      }),
    );
    list.hidden = incidents.length === 0;
    for (const button of list.getElementsByTagName('button')) {
      button.disabled =
        target?.incident === button.value ||
        !objects.some(({ incident }) => incident === button.value);
    }
  };
}
