import { type FrameObjects, rounded, type Writer } from './writer.js';

/** A header, then a row for each object and frame. No field is free text. */
export class CsvWriter implements Writer {
  #header: string;

  constructor(idColumn: string) {
    this.#header = `frame,time,${idColumn},kind,x,y,width,height,status,confidence\n`;
  }

  add({ frame, time, objects }: FrameObjects): string {
    const rows = objects.map(({ id, kind, box: { x, y, width, height }, status, confidence }) => {
      const box = [x, y, width, height].map(rounded);
      return `${[frame, time, id, kind, ...box, status, rounded(confidence)].join(',')}\n`;
    });
    const text = this.#header + rows.join('');
    this.#header = '';
    return text;
  }
}
