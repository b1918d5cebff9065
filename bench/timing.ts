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

/** What a script that times the reference DiMP-50's convolutions prints, if it can be run. */
export function timeBaseline(script: string, threads: number): number | undefined {
  const python = process.env.KESTREL_PYTHON || '.venv/bin/python';
  if (!existsSync(script) || !existsSync(python)) return undefined;
  return Number(execFileSync(python, [script, String(threads)], { encoding: 'utf8' }));
}

export function printTimings(timings: Timing[], baseline: number | undefined): void {
  const cell = (ms: number | undefined): string => {
    if (ms === undefined) return '';
    if (baseline === undefined) return ms.toFixed(2);
    const share =
      ms < baseline ? `B/${(baseline / ms).toFixed(1)}` : `${(ms / baseline).toFixed(1)} B`;
    return `${ms.toFixed(2)} (${share})`;
  };
  console.log('| Path | Mean, ms | 99th percentile, ms | JavaScript, ms |\n|---|---|---|---|');
  for (const { path, mean, p99, script } of timings)
    console.log(`| ${path} | ${cell(mean)} | ${cell(p99)} | ${script?.toFixed(2) ?? ''} |`);
}
