import { load } from '../built.js';
import { RATE } from '../h264.js';
import { marksAt } from './marks.js';
import { SIZES, type Part } from './part.js';

const { createWriter, FORMATS }: typeof import('../../lib/cli/formats/index.js') =
  await load('cli/formats/index.js');

const OBJECTS = 10;

/** What `kestrel watch` prints for ten objects, in six minutes and in an hour. The text goes nowhere. */
export const timeExports: Part = async function* () {
  const size = SIZES['720p'];
  const marks = Array.from({ length: 1000 }, (_, frame) => marksAt(frame, OBJECTS, size));
  for (const format of FORMATS) {
    for (const frames of [360 * RATE, 3600 * RATE]) {
      const began = performance.now();
      const writer = createWriter(format, {
        idColumn: 'id',
        linesOf: ({ frame, time, objects }) => [{ frame, time, objects }],
      });
      let bytes = 0;
      for (let frame = 0; frame < frames; frame++) {
        const objects = marks[frame % marks.length];
        bytes += Buffer.byteLength(writer.add({ frame, time: frame / RATE, ...size, objects }));
      }
      for (const piece of writer.end?.() ?? []) bytes += Buffer.byteLength(piece);
      const amount = `${(OBJECTS * frames).toLocaleString('en')} boxes, ${Math.round(bytes / 1e6)} MB`;
      yield { path: `\`${format}\`, ${amount}`, mean: performance.now() - began };
    }
  }
};
