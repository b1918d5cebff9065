import { constants } from 'node:os';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Runs a job that must tidy up after itself. Its signal is aborted by Ctrl-C, by a request to
 * terminate, or when standard output is closed. A second Ctrl-C ends the process at once.
 */
export async function untilInterrupted(job: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  const stop = () => {
    for (const name of SIGNALS) process.off(name, onSignal);
    process.stdout.off('error', stop);
    controller.abort();
  };
  const onSignal = (name: NodeJS.Signals) => {
    process.exitCode = 128 + constants.signals[name];
    stop();
  };
  for (const name of SIGNALS) process.on(name, onSignal);
  process.stdout.on('error', stop);
  try {
    await job(controller.signal);
  } catch (error) {
    if (error !== controller.signal.reason) throw error;
  } finally {
    stop();
  }
}
