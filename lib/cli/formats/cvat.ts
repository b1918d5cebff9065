import { type FrameObjects, rounded, type NumberedMark, type Writer } from './writer.js';

const UNKNOWN_KIND = 'target';

/** What is kept of a box until the end: its frame, two flags, its corners and its confidence. */
const FIELDS = 8;
/** Boxes in a piece of the text. The whole may be longer than a string can be. */
const PIECE = 1000;

function fieldsOf(frame: number, { box, status, confidence }: NumberedMark, outside: boolean) {
  const corners = [box.x, box.y, box.x + box.width, box.y + box.height];
  return [frame, Number(outside), Number(status === 'uncertain'), ...corners, confidence];
}

function boxElement(fields: number[]): string {
  const [frame, outside, occluded] = fields;
  const [xtl, ytl, xbr, ybr, confidence] = fields.slice(3).map(rounded);
  const flags = `keyframe="1" outside="${outside}" occluded="${occluded}"`;
  return (
    `    <box frame="${frame}" ${flags} xtl="${xtl}" ytl="${ytl}" xbr="${xbr}" ybr="${ybr}" z_order="0">` +
    `<attribute name="confidence">${confidence}</attribute></box>\n`
  );
}

function* boxElements(boxes: number[]): Generator<string> {
  for (let at = 0; at < boxes.length;) {
    const end = Math.min(at + PIECE * FIELDS, boxes.length);
    let piece = '';
    while (at < end) piece += boxElement(boxes.slice(at, (at += FIELDS)));
    yield piece;
  }
}

function labelElement(name: string): string {
  return `        <label>
          <name>${name}</name>
          <attributes>
            <attribute>
              <name>confidence</name>
              <mutable>True</mutable>
              <input_type>text</input_type>
              <default_value></default_value>
              <values></values>
            </attribute>
          </attributes>
        </label>\n`;
}

/** "CVAT for video 1.1". It lists each track whole, so nothing is written before the end. */
export class CvatWriter implements Writer {
  readonly #tracks = new Map<number, { label: string; boxes: number[] }>();
  #shown: readonly NumberedMark[] = [];
  #last = { frame: 0, width: 0, height: 0 };

  add({ frame, width, height, objects }: FrameObjects): string {
    const shown = objects.filter(({ status }) => status !== 'lost');
    const ids = new Set(shown.map(({ id }) => id));
    // CVAT carries a box on until one says that the object is outside.
    const gone = this.#shown.filter(({ id }) => !ids.has(id));
    for (const object of [...shown, ...gone]) {
      const { boxes } = this.#tracks.get(object.id) ?? { boxes: Array<number>() };
      boxes.push(...fieldsOf(frame, object, !ids.has(object.id)));
      this.#tracks.set(object.id, { label: object.kind ?? UNKNOWN_KIND, boxes });
    }
    this.#shown = shown;
    this.#last = { frame, width, height };
    return '';
  }

  *end(): Generator<string> {
    const { frame, width, height } = this.#last;
    const labels = new Set(Array.from(this.#tracks.values(), ({ label }) => label));
    yield `<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta>
    <task>
      <size>${frame + 1}</size>
      <mode>interpolation</mode>
      <start_frame>0</start_frame>
      <stop_frame>${frame}</stop_frame>
      <labels>
${[...labels].map(labelElement).join('')}      </labels>
      <original_size>
        <width>${width}</width>
        <height>${height}</height>
      </original_size>
    </task>
  </meta>
`;
    for (const [id, { label, boxes }] of this.#tracks) {
      yield `  <track id="${id}" label="${label}" source="auto">\n`;
      yield* boxElements(boxes);
      yield '  </track>\n';
    }
    yield '</annotations>\n';
  }
}
