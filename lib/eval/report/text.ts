import type { Dataset } from '../datasets/open.js';
import type { Score } from '../score.js';
import { captionOf, type Table, tablesOf } from './tables.js';

export function formatTable({ title, head, rows }: Table): string {
  const stacked = head.map((cell) => cell.split('\n'));
  // A tracker's name stands once, over the first of its columns.
  const upper = stacked.map(([name, below], i) =>
    below && name !== stacked[i - 1]?.[0] ? name : '',
  );
  const lower = stacked.map((parts) => parts[parts.length - 1]);
  const lines = [...(upper.some(Boolean) ? [upper] : []), lower, ...rows];
  const widths = head.map((_, i) => Math.max(...lines.map((line) => line[i].length)));
  const pad = (cell: string, i: number) =>
    i === 0 ? cell.padEnd(widths[i]) : cell.padStart(widths[i]);
  return [title, ...lines.map((line) => `  ${line.map(pad).join('  ')}`.trimEnd())].join('\n');
}

/** Tables for a terminal. The summary comes last, where it stays in sight. */
export function formatScores(
  dataset: Dataset,
  scores: Score[],
  { perSequence = false } = {},
): string {
  const { summary, details, sequences } = tablesOf(scores);
  const before = [...(perSequence ? [sequences] : []), ...details].map(formatTable);
  return `${[...before, captionOf(dataset, scores), ...summary.map(formatTable)].join('\n\n')}\n`;
}

/** One line of JSON, without the long sums from which EAO is worked out. NaN becomes null. */
export function formatJson(scores: Score[]): string {
  return `${JSON.stringify(scores, (key, value: unknown) => (key === 'segments' ? undefined : value))}\n`;
}
