import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Engine } from '../tracker/index.js';
import type { Box, Point } from '../support/box.js';
import { secondsOf } from '../video/time.js';
import { endProgress, say, showProgress } from './progress.js';

/** A parser of whole numbers within bounds. */
export function integer(lowest: number, highest = Number.MAX_SAFE_INTEGER) {
  return (text: string): number => {
    const value = /^\s*-?\d+\s*$/.test(text) ? Number(text) : NaN;
    if (value >= lowest && value <= highest) return value;
    const upTo = highest === Number.MAX_SAFE_INTEGER ? 'up' : `to ${highest}`;
    throw new InvalidArgumentError(`Expected a whole number from ${lowest} ${upTo}.`);
  };
}

/** Numbers separated by commas or white space, as annotation files have them. */
function numbers(text: string, names: string[]): number[] {
  const fields = text.trim().split(/\s*,\s*|\s+/);
  const values = fields.map((field) => (field === '' ? NaN : Number(field)));
  if (values.length === names.length && values.every(Number.isFinite)) return values;
  throw new InvalidArgumentError(`Expected ${names.length} numbers: ${names.join(',')}.`);
}

export function parseBox(text: string): Box {
  const [x, y, width, height] = numbers(text, ['x', 'y', 'width', 'height']);
  if (width > 0 && height > 0) return { x, y, width, height };
  throw new InvalidArgumentError('The width and the height must be above 0.');
}

export function parsePoint(text: string): Point {
  const [x, y] = numbers(text, ['x', 'y']);
  return { x, y };
}

/** Seconds, `m:ss` or `h:mm:ss`, with any fraction. */
export function parseTime(text: string): number {
  if (/^(\d+(:[0-5]?\d){0,2}(\.\d+)?|\.\d+)$/.test(text)) return secondsOf(text);
  throw new InvalidArgumentError('Expected seconds, such as 90.5, or a time, such as 1:30.5.');
}

/** A number, or a fraction such as 30000/1001. */
export function parseRate(text: string): number {
  const [, frames, seconds = 1] = /^([\d.]+)(?:\/(\d+))?$/.exec(text) ?? [];
  const rate = Number(frames) / Number(seconds);
  if (rate > 0 && rate < Infinity) return rate;
  throw new InvalidArgumentError('Expected frames a second, such as 25 or 30000/1001.');
}

export const parseSeed = integer(0, 2 ** 32 - 1);

export const MODEL = ['--model <model>', 'default, fast, or the path of a model file'] as const;

export interface EngineFlags {
  model?: string;
  backend?: 'auto' | 'tensorrt' | 'cpu';
  precision?: 'int8' | 'fp16' | 'fp32';
  threads?: number;
}

/** Adds --model, --backend, --precision and --threads. Their defaults are the library's. */
export function addEngineOptions(command: Command): Command {
  const backend = new Option('--backend <name>', 'where the model runs; auto unless given');
  const precision = new Option('--precision <type>', "the backbone's arithmetic");
  return command
    .option(...MODEL)
    .addOption(backend.choices(['auto', 'tensorrt', 'cpu']))
    .addOption(precision.choices(['int8', 'fp16', 'fp32']))
    .option('--threads <count>', 'threads for the CPU back end', integer(1));
}

/** The options for `Engine.open`, out of all of a command's flags. */
export function engineOptions({ model, backend, precision, threads }: EngineFlags): EngineFlags {
  return { model, backend, precision, threads };
}

/** Opens the engine that the flags ask for, showing its progress and its notices. */
export async function openEngine(flags: EngineFlags): Promise<Engine> {
  const { Engine } = await import('../tracker/index.js');
  const engine = await Engine.open({ ...engineOptions(flags), onProgress: showProgress });
  endProgress();
  engine.info.notices.forEach((notice) => say(notice));
  return engine;
}
