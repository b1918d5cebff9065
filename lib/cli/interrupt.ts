import { constants } from 'node:os';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Milliseconds in which a signal is the same one again: `npx` passes on what we got already. */
const ECHO = 1000;

/**
 * Runs a job that must tidy up after itself. Its signal is aborted by Ctrl-C, by a request to
 * terminate, or when standard output is closed. A later Ctrl-C ends the process at once.
 */
export async function untilInterrupted(job: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  const stop = () => controller.abort();
  let firstAt: number | undefined;
  const onSignal = (name: NodeJS.Signals) => {
    process.exitCode = 128 + constants.signals[name];
    firstAt ??= performance.now();
    if (performance.now() - firstAt > ECHO) process.exit();
    stop();
  };
  for (const name of SIGNALS) process.on(name, onSignal);
  process.stdout.on('error', stop);
  try {
    await job(controller.signal);
  } catch (error) {
    if (!controller.signal.aborted || error !== controller.signal.reason) throw error;
  } finally {
    for (const name of SIGNALS) process.off(name, onSignal);
    process.stdout.off('error', stop);
  }
}
