export type Tone = 'good' | 'doubt' | 'bad' | 'alert' | 'stale';

/** Words for the operator, and their colour. */
export interface Line {
  text: string;
  tone?: Tone;
}

export function element<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

export function setTone(target: HTMLElement, tone: Tone | undefined): void {
  if (target.dataset.tone !== (tone ?? '')) target.dataset.tone = tone ?? '';
}

/** Shows a line as plain text, or with none, hides its element. */
export function write(id: string, line: Line | undefined): void {
  const [target, text] = [element(id), line?.text ?? ''];
  // A screen reader repeats a text each time that it is set.
  if (target.textContent !== text) target.textContent = text;
  target.hidden = !line;
  setTone(target, line?.tone);
}
