import type { DetectionFigures, DetectionMetrics } from '../detection/average-precision.js';
import type { ObjectFigures, ObjectMetrics } from '../objects/metrics.js';
import { type Column, percent, table } from './tables.js';
import { formatTable } from './text.js';

type Named<T> = T & { name: string };

const DETECTION: Column<DetectionFigures>[] = [
  ['AP', ({ ap }) => percent(ap)],
  ['AP 0.5', ({ ap50 }) => percent(ap50)],
  ['AP 0.75', ({ ap75 }) => percent(ap75)],
  ['to 16 px', ({ tiny }) => percent(tiny)],
  ['to 32 px', ({ small }) => percent(small)],
  ['32 to 96 px', ({ medium }) => percent(medium)],
  ['from 96 px', ({ large }) => percent(large)],
  ['recall', ({ recall }) => percent(recall)],
];

const OBJECTS: Column<ObjectFigures>[] = [
  ['HOTA', ({ hota }) => percent(hota)],
  ['DetA', ({ detA }) => percent(detA)],
  ['AssA', ({ assA }) => percent(assA)],
  ['IDF1', ({ idf1 }) => percent(idf1)],
  ['MOTA', ({ mota }) => percent(mota)],
  ['misses', ({ misses }) => String(misses)],
  ['false', ({ falsePositives }) => String(falsePositives)],
  ['id switches', ({ idSwitches }) => String(idSwitches)],
];

/** A table of each result's parts, and then one of all results. */
function format<T, S extends Named<T>>(
  scores: S[],
  columns: Column<T>[],
  part: string,
  partsOf: (score: S) => Named<T>[],
): string {
  const named = (title: string): Column<Named<T>>[] => [[title, ({ name }) => name], ...columns];
  const tables = [
    ...scores.map((score) => table(`By ${part}: ${score.name}`, partsOf(score), named(part))),
    table<Named<T>>('Overall, in percent', scores, named('results')),
  ];
  return `${tables.map(formatTable).join('\n\n')}\n`;
}

export function formatDetectionScores(scores: Named<DetectionMetrics>[]): string {
  return format(scores, DETECTION, 'kind', ({ byKind }) => byKind);
}

export function formatObjectScores(scores: Named<ObjectMetrics>[]): string {
  return format(scores, OBJECTS, 'clip', ({ byClip }) => byClip);
}
