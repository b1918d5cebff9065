type Child = Node | string | false | undefined;

/** Makes an element. Strings become text, never markup. */
export function create<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], 'innerHTML' | 'outerHTML'>>,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children.filter((child): child is Node | string => Boolean(child)));
  return created;
}

/** Returns a function that fills a list anew only when its items have changed, so that a press on one is not lost. */
export function listOf<Item>(
  list: HTMLElement,
  rowOf: (item: Item) => HTMLElement,
): (items: Item[]) => void {
  let shown: string | undefined;
  return (items) => {
    const latest = JSON.stringify(items);
    if (latest !== shown) list.replaceChildren(...items.map(rowOf));
    shown = latest;
  };
}
