import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { KestrelError, messageOf } from '../support/errors.js';

const PACKAGES = {
  ffmpeg: 'ffmpeg',
  'gst-launch-1.0': 'gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good',
};

export type Tool = keyof typeof PACKAGES;

export interface RunningTool {
  child: ChildProcess;
  /** Settles when the program has ended and all it printed is read: how it failed, if it did. */
  ended: Promise<string | undefined>;
}

/** Starts a program, and passes on each line that it prints. */
export async function startTool(
  tool: Tool,
  args: string[],
  options: SpawnOptions,
  onLine: (line: string) => void,
): Promise<RunningTool> {
  // What the programs print is parsed, so it must be plain and in English.
  const env = { ...process.env, LANGUAGE: 'C', AV_LOG_FORCE_NOCOLOR: '1' };
  const child = spawn(tool, args, { ...options, env });
  try {
    await once(child, 'spawn');
  } catch (error) {
    // The error is not kept as a cause: it lists the arguments, which may hold a password.
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') {
      throw new KestrelError('VIDEO_FAILED', `Cannot run ${tool}: ${messageOf(error)}`);
    }
    const fix = `On Debian or Ubuntu: sudo apt install ${PACKAGES[tool]}`;
    throw new KestrelError('TOOL_MISSING', `${tool} is not installed. ${fix}`);
  }
  for (const input of [child.stdout, child.stderr]) {
    if (input) createInterface({ input, crlfDelay: Infinity }).on('line', onLine);
  }
  const ended = once(child, 'close').then(([code, signal]) => {
    if (code === 0) return undefined;
    return signal ? `${tool} was ended by ${signal}` : `${tool} exited with status ${code}`;
  });
  return { child, ended };
}
