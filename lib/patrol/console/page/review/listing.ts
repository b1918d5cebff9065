import type { Listing } from '../../protocol.js';
import { create } from '../create.js';
import { request } from '../requests.js';
import { failure, note } from './parts.js';
import { counted } from './words.js';

/** A link in a list. */
export function row(hash: string, lines: string[], picture?: HTMLElement | false): HTMLElement {
  const [title, ...rest] = lines;
  const text = create(
    'div',
    {},
    create('b', {}, title),
    ...rest.map((line) => create('span', {}, line)),
  );
  const href = `#${hash}`;
  return create(
    'a',
    { className: 'row', href, ariaCurrent: href === location.hash ? 'page' : null },
    picture,
    text,
  );
}

/** A list that loads a page at a time, as its end comes into view. */
export function listing<Item>(
  what: string,
  query: Record<string, string>,
  rowOf: (item: Item) => HTMLElement,
): HTMLElement {
  const [count, more] = [note('Loading…'), create('button', { hidden: true }, 'Show more')];
  const list = create('div', { className: 'listing' }, count, more);
  let place = {};

  async function load(): Promise<void> {
    more.hidden = true;
    try {
      const response = await request(`${what}s?${new URLSearchParams({ ...query, ...place })}`);
      const { total, items, next }: Listing<Item> = await response.json();
      count.replaceChildren(counted(total, what));
      more.before(...items.map(rowOf));
      more.hidden = next === undefined;
      place = { before: next };
    } catch (error) {
      count.replaceChildren(failure(error));
      watcher.disconnect();
      more.hidden = false;
    }
  }
  const watcher = new IntersectionObserver((changes) => {
    if (changes.at(-1)?.isIntersecting && !more.hidden) void load();
  });
  watcher.observe(more);
  more.onclick = load;
  void load();
  return list;
}
