/** Text that is already HTML. Anything else that enters a template is escaped. */
export class Markup {
  constructor(readonly text: string) {}
}

type Content = Markup | string | number | readonly Content[];

function textOf(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (typeof content === 'object') return content.map(textOf).join('');
  return String(content).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function markup(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(String.raw({ raw: parts }, ...contents.map(textOf)));
}

/** Bright enough to stand out on a photograph, dark enough for a white page. */
const COLOURS = [
  '#e6194b',
  '#1f77ff',
  '#f58200',
  '#b030e0',
  '#00a8b8',
  '#9a6324',
  '#f032b6',
  '#808000',
];
export const TRUTH_COLOUR = '#00d03c';

export function colourOf(tracker: number): string {
  return COLOURS[tracker % COLOURS.length];
}

export function legend(items: { colour: string; label: string }[]): Markup {
  const entries = items.map(
    ({ colour, label }) => markup`<li><i style="background:${colour}"></i>${label}</li>`,
  );
  return markup`<ul class="legend">${entries}</ul>`;
}
