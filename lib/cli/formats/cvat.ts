import { type FrameObjects, rounded, type NumberedMark, type Writer } from './writer.js';

const UNKNOWN_KIND = 'target';

function boxElement(frame: number, { box, status, confidence }: NumberedMark, outside: boolean) {
  const [xtl, ytl, xbr, ybr] = [box.x, box.y, box.x + box.width, box.y + box.height].map(rounded);
  const flags = `keyframe="1" outside="${Number(outside)}" occluded="${Number(status === 'uncertain')}"`;
  return (
    `    <box frame="${frame}" ${flags} xtl="${xtl}" ytl="${ytl}" xbr="${xbr}" ybr="${ybr}" z_order="0">` +
    `<attribute name="confidence">${rounded(confidence)}</attribute></box>\n`
  );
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
  readonly #tracks = new Map<number, { label: string; boxes: string[] }>();
  #shown: readonly NumberedMark[] = [];
  #last = { frame: 0, width: 0, height: 0 };

  add({ frame, width, height, objects }: FrameObjects): string {
    const shown = objects.filter(({ status }) => status !== 'lost');
    const ids = new Set(shown.map(({ id }) => id));
    // CVAT carries a box on until one says that the object is outside.
    const gone = this.#shown.filter(({ id }) => !ids.has(id));
    for (const object of [...shown, ...gone]) {
      const { boxes } = this.#tracks.get(object.id) ?? { boxes: Array<string>() };
      boxes.push(boxElement(frame, object, !ids.has(object.id)));
      this.#tracks.set(object.id, { label: object.kind ?? UNKNOWN_KIND, boxes });
    }
    this.#shown = shown;
    this.#last = { frame, width, height };
    return '';
  }

  end(): string {
    const { frame, width, height } = this.#last;
    const labels = new Set(Array.from(this.#tracks.values(), ({ label }) => label));
    const tracks = Array.from(
      this.#tracks,
      ([id, { label, boxes }]) =>
        `  <track id="${id}" label="${label}" source="auto">\n${boxes.join('')}  </track>\n`,
    );
    return `<?xml version="1.0" encoding="utf-8"?>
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
${tracks.join('')}</annotations>\n`;
  }
}
