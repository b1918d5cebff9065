import { CsvWriter } from './csv.js';
import { CvatWriter } from './cvat.js';
import { MotWriter } from './mot.js';
import type { FrameObjects, NumberedMark, Writer } from './writer.js';

export type { FrameObjects, NumberedMark, Writer };

export const FORMATS = ['jsonl', 'csv', 'mot', 'cvat'] as const;
export type Format = (typeof FORMATS)[number];

/** What differs between the commands that print objects. */
export interface Wording<S extends NumberedMark> {
  /** What an id is called in a table. */
  idColumn: string;
  /** The values of a frame's JSON lines. */
  linesOf(frame: FrameObjects<S>): object[];
}

export function createWriter<S extends NumberedMark>(
  format: Format,
  wording: Wording<S>,
): Writer<S> {
  switch (format) {
    case 'jsonl':
      return {
        add: (frame) =>
          wording
            .linesOf(frame)
            .map((line) => `${JSON.stringify(line)}\n`)
            .join(''),
      };
    case 'csv':
      return new CsvWriter(wording.idColumn);
    case 'mot':
      return new MotWriter();
    case 'cvat':
      return new CvatWriter();
  }
}
