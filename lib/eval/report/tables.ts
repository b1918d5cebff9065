import type { Dataset } from '../datasets/open.js';
import type { GroupScore, OnePassMetrics } from '../metrics/one-pass.js';
import type { Interval } from '../metrics/statistics.js';
import type { VotMetrics } from '../metrics/vot.js';
import type { Score } from '../score.js';

/** Figures already put into words, for the terminal and for the page alike. */
export interface Table {
  title: string;
  head: string[];
  rows: string[][];
}

export type OnePassScore = Score & OnePassMetrics;
export type VotScore = Score & VotMetrics;

type Figure = number | undefined;
export type Column<T> = [title: string, cell: (item: T, index: number) => string];

const BLANK = '–';
const LABELS: Record<string, string> = { ao: 'AO', eao: 'EAO' };

const CONVENTION_NOTES = {
  got10k: 'frames without a target are dropped',
  pytracking: 'frames without a target are misses in success',
  pysot: 'frames without a target are misses in success and hits in precision',
};

const fixed = (value: Figure, digits: number) =>
  value !== undefined && Number.isFinite(value) ? value.toFixed(digits) : BLANK;
export const percent = (share: Figure) => fixed((share ?? NaN) * 100, 1);
export const fraction = (share: Figure) => fixed(share, 3);
const times = (count: Figure) => fixed(count, Number.isInteger(count) ? 0 : 1);
export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Leaves out the columns that are blank throughout. */
export function table<T>(title: string, items: readonly T[], columns: Column<T>[]): Table {
  const kept = columns.filter(([, cell]) => items.some((item, i) => cell(item, i) !== BLANK));
  const rows = items.map((item, i) => kept.map(([, cell]) => cell(item, i)));
  return { title, head: kept.map(([name]) => name), rows };
}

/** Columns for every tracker, under its name when there are several. */
function perTracker<S extends Score, T>(scores: S[], columnsOf: (score: S) => Column<T>[]) {
  return scores.flatMap((score) =>
    columnsOf(score).map(([title, cell]): Column<T> => [
      scores.length > 1 ? `${score.name}\n${title}` : title,
      cell,
    ]),
  );
}

function differences(scores: Score[], format: (value: Figure) => string): Table {
  const signed = (value: number) => (value > 0 ? '+' : '') + format(value);
  const words = ({ difference, low, high }: Interval) =>
    signed(difference) + (Number.isNaN(low) ? '' : ` (${signed(low)} to ${signed(high)})`);
  const others = scores.slice(1);
  const keys = Object.keys(others[0]?.versusFirst ?? {});
  return table(`Difference from ${scores[0].name}, with a 95% paired bootstrap interval`, others, [
    ['tracker', ({ name }) => name],
    ...keys.map((key, k): Column<Score> => [
      LABELS[key] ?? key,
      (s) => words(Object.values(s.versusFirst ?? {})[k]),
    ]),
  ]);
}

function groups(title: string, scores: OnePassScore[], of: (score: OnePassScore) => GroupScore[]) {
  return table(`By ${title}`, of(scores[0]), [
    [title, ({ name }) => name],
    ['sequences', ({ sequences }) => String(sequences)],
    ...perTracker(scores, (score): Column<GroupScore>[] => [
      ['success', (_, i) => percent(of(score)[i].success)],
      ['precision', (_, i) => percent(of(score)[i].precision)],
      ['off target', (_, i) => percent(of(score)[i].offTarget)],
      ['held', (_, i) => percent(of(score)[i].held)],
      ['switched', (_, i) => times(of(score)[i].switched)],
    ]),
  ]);
}

function claims({ name, statuses = [], calibration = [] }: OnePassScore): Table[] {
  const tally: Column<{ frames: number; onTarget: number }>[] = [
    ['frames', ({ frames }) => String(frames)],
    ['on target', ({ onTarget }) => percent(onTarget)],
  ];
  return [
    table(`By status: ${name}`, statuses, [['status', ({ status }) => status], ...tally]),
    table(`By confidence: ${name}`, calibration, [
      ['confidence', ({ from, to }) => `${from.toFixed(1)} to ${to.toFixed(1)}`],
      ['mean', ({ confidence }) => percent(confidence)],
      ...tally,
    ]),
  ];
}

const seedsColumn: Column<Score> = ['seeds', ({ seeds }) => (seeds > 1 ? String(seeds) : BLANK)];
const speedColumn: Column<Score> = ['fps', ({ fps }) => fixed(fps, 1)];

function onePassTables(scores: OnePassScore[]) {
  const overall = table('Overall, in percent', scores, [
    ['tracker', ({ name }) => name],
    ['AO', ({ ao }) => percent(ao)],
    ['SR 0.5', ({ sr50 }) => percent(sr50)],
    ['SR 0.75', ({ sr75 }) => percent(sr75)],
    ['success', ({ success }) => percent(success)],
    ['precision', ({ precision }) => percent(precision)],
    ['normalised', ({ normalisedPrecision }) => percent(normalisedPrecision)],
    ['small', ({ small }) => percent(small)],
    ['off target', ({ offTarget }) => percent(offTarget)],
    ['held', ({ held }) => percent(held)],
    [
      'switched',
      ({ switched, sequences }) =>
        switched === undefined ? BLANK : `${times(switched)} of ${sequences.length}`,
    ],
    ['confidence gap', ({ calibrationGap }) => percent(calibrationGap)],
    seedsColumn,
    speedColumn,
  ]);
  const sequences = table('By sequence', scores[0].sequences, [
    ['sequence', ({ name }) => name],
    ['frames', ({ frames }) => String(frames)],
    ['size, px', ({ size }) => fixed(size, 0)],
    ...perTracker(scores, (score): Column<unknown>[] => [
      ['AO', (_, i) => percent(score.sequences[i].ao)],
      ['success', (_, i) => percent(score.sequences[i].success)],
      ['precision', (_, i) => percent(score.sequences[i].precision)],
      ['off target', (_, i) => percent(score.sequences[i].offTarget)],
      ['held', (_, i) => percent(score.sequences[i].held)],
      ['switched', (_, i) => times(score.sequences[i].switched)],
    ]),
  ]);
  return {
    summary: [overall, differences(scores, percent)],
    details: [
      groups('target size', scores, ({ bySize }) => bySize),
      groups('attribute', scores, ({ byAttribute }) => byAttribute),
      groups('clip', scores, ({ byClip }) => byClip),
      ...scores.flatMap(claims),
    ],
    sequences,
  };
}

function votTables(scores: VotScore[]) {
  const overall = table('Overall', scores, [
    ['tracker', ({ name }) => name],
    ['EAO', ({ eao }) => fraction(eao)],
    ['accuracy', ({ accuracy }) => fraction(accuracy)],
    ['robustness', ({ robustness }) => fraction(robustness)],
    ['failures', ({ failures }) => fixed(failures, 1)],
    seedsColumn,
    speedColumn,
  ]);
  const sequences = table('By sequence', scores[0].sequences, [
    ['sequence', ({ name }) => name],
    ['frames', ({ frames }) => String(frames)],
    ...perTracker(scores, (score): Column<unknown>[] => [
      ['accuracy', (_, i) => fraction(score.sequences[i].accuracy)],
      ['failures', (_, i) => fixed(score.sequences[i].failures, 1)],
    ]),
  ]);
  return { summary: [overall, differences(scores, fraction)], details: [], sequences };
}

export const isVot = (score: Score): score is VotScore => score.protocol === 'vot';
export const isOnePass = (score: Score): score is OnePassScore => score.protocol !== 'vot';

export function tablesOf(scores: Score[]): {
  summary: Table[];
  details: Table[];
  sequences: Table;
} {
  const { summary, details, sequences } = scores.every(isVot)
    ? votTables(scores)
    : onePassTables(scores.filter(isOnePass));
  const filled = ({ rows }: Table) => rows.length > 0;
  return { summary: summary.filter(filled), details: details.filter(filled), sequences };
}

/** What was scored, and by which rules. */
export function captionOf(
  { name, sequences, protocol, convention }: Dataset,
  scores: Score[],
): string {
  const crowd = convention === 'got10k' && sequences[0].benchmark === 'MOT';
  const note = crowd ? 'frames with a hidden target are dropped' : CONVENTION_NOTES[convention];
  const rules =
    protocol === 'vot'
      ? "VOT's reset protocol, by pysot's rules"
      : `one pass from ${counted(scores[0].starts, 'start')}; ${convention} convention: ${note}`;
  return `${name}, ${counted(sequences.length, 'sequence')}; ${rules}`;
}
