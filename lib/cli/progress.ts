import cliProgress, { type Options, type Params, SingleBar } from 'cli-progress';
import type { OnProgress, Progress } from '../support/progress.js';

/** Seconds between progress lines when standard error is a file or a pipe. */
const LOG_INTERVAL = 10;

let shown: { task: string; bar: SingleBar } | undefined;

function describe(task: string, options: Options, { value, total, progress, eta }: Params): string {
  const { Format } = cliProgress;
  if (total === Infinity) return `${task} | ${value}`;
  const bar = `${task} ${Format.BarFormat(progress, options)} ${Math.floor(100 * progress)}%`;
  return eta > 0 ? `${bar} | ${Format.TimeFormat(eta, options, 0)} left` : bar;
}

function open({ task, done, total }: Progress): SingleBar {
  const bar = new SingleBar({
    stream: process.stderr,
    format: (options, params) => describe(task, options, params),
    barsize: 24,
    barCompleteChar: '█',
    barIncompleteChar: '░',
    etaBuffer: 100,
    fps: 5,
    // Cut long lines here; the alternative turns the terminal's wrapping off until a clean exit.
    linewrap: true,
    clearOnComplete: true,
    noTTYOutput: true,
    notTTYSchedule: LOG_INTERVAL * 1000,
    gracefulExit: false,
  });
  bar.start(total ?? Infinity, done);
  return bar;
}

/** Shows a job's progress on standard error. Pass it wherever the library takes `onProgress`. */
export const showProgress: OnProgress = (progress) => {
  if (shown?.task !== progress.task) endProgress();
  shown ??= { task: progress.task, bar: open(progress) };
  shown.bar.update(progress.done);
};

/** Takes the bar away. Call it before writing to standard output. */
export function endProgress(): void {
  shown?.bar.stop();
  shown = undefined;
}

/** Writes a line for a person to standard error, clear of the bar. */
export function say(message: string): void {
  endProgress();
  process.stderr.write(`${message}\n`);
}
