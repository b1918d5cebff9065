import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { Bench } from 'tinybench';

export interface Timing {
  path: string;
  mean: number;
  p99?: number;
  /** The part of the mean that is spent on the JavaScript thread. */
  script?: number;
}

/** Milliseconds for one call of `job`, over `iterations` calls that follow a few untimed ones. */
export async function time(
  path: string,
  iterations: number,
  job: () => Promise<unknown>,
): Promise<Timing> {
  const warmupIterations = Math.ceil(iterations / 20);
  const bench = new Bench({ iterations, time: 0, warmupIterations, warmupTime: 0, throws: true });
  const [{ result }] = await bench.add(path, job, { async: true }).run();
  if (result.state !== 'completed') throw new Error(`${path}: ${result.state}`);
  return { path, mean: result.latency.mean };
}

/** The milliseconds that a Python script prints for another tracker, if the script and a Python are there. */
export function timeBaseline(
  script: string,
  threads: number,
  ...inputs: string[]
): number | undefined {
  const python = process.env.KESTREL_PYTHON || '.venv/bin/python';
  if (![script, python, ...inputs].every((path) => existsSync(path))) return undefined;
  return Number(execFileSync(python, [script, ...inputs, String(threads)], { encoding: 'utf8' }));
}

/** Prints a table's head, and gives a function that prints a row, with its ratios to B and to P. */
export function startTable(baseline?: number, peer?: number): (timing: Timing) => void {
  const cell = (ms: number | undefined): string => {
    if (ms === undefined) return '';
    const ratios = [
      baseline &&
        (ms < baseline ? `B/${(baseline / ms).toFixed(1)}` : `${(ms / baseline).toFixed(1)} B`),
      peer && `${(ms / peer).toFixed(2)} P`,
    ].filter(Boolean);
    return ms.toFixed(2) + (ratios.length > 0 ? ` (${ratios.join(', ')})` : '');
  };
  console.log('| Path | Mean, ms | 99th percentile, ms | JavaScript, ms |\n|---|---|---|---|');
  return ({ path, mean, p99, script }) =>
    console.log(`| ${path} | ${cell(mean)} | ${cell(p99)} | ${script?.toFixed(2) ?? ''} |`);
}

export function printTimings(timings: Timing[], baseline: number | undefined): void {
  timings.forEach(startTable(baseline));
}
