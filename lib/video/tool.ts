import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { KestrelError, messageOf } from '../support/errors.js';

const PACKAGES = {
  ffmpeg: 'ffmpeg',
  ffprobe: 'ffmpeg',
  'gst-launch-1.0': 'gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good',
};

export type Tool = keyof typeof PACKAGES;

export interface ToolOptions extends SpawnOptions {
  /** A shell script that runs the program as `"$@"`, and the variables that it reads. */
  wrapper?: { script: string; variables: Record<string, string> };
}

export interface RunningTool {
  child: ChildProcess;
  /** Settles when the program has ended and all it printed is read: how it failed, if it did. */
  ended: Promise<string | undefined>;
}

/** Starts a program, and passes on each line that it prints. */
export async function startTool(
  tool: Tool,
  args: string[],
  { wrapper, ...options }: ToolOptions,
  onLine: (line: string) => void,
): Promise<RunningTool> {
  const { PATH = '/usr/bin' } = process.env;
  if (!PATH.split(delimiter).some((folder) => existsSync(join(folder, tool)))) {
    const fix = `On Debian or Ubuntu: sudo apt install ${PACKAGES[tool]}`;
    throw new KestrelError('TOOL_MISSING', `${tool} is not installed. ${fix}`);
  }
  // What the programs print is parsed, so it must be plain and in English.
  const env = { ...process.env, ...wrapper?.variables, LANGUAGE: 'C', AV_LOG_FORCE_NOCOLOR: '1' };
  const child = wrapper
    ? spawn('/bin/sh', ['-c', wrapper.script, 'sh', tool, ...args], { ...options, env })
    : spawn(tool, args, { ...options, env });
  try {
    await once(child, 'spawn');
  } catch (error) {
    // The error is not kept as a cause: it lists the arguments, which may hold a password.
    throw new KestrelError('VIDEO_FAILED', `Cannot run ${tool}: ${messageOf(error)}`);
  }
  for (const input of [child.stdout, child.stderr]) {
    if (input) createInterface({ input, crlfDelay: Infinity }).on('line', onLine);
  }
  // A program that has gone is reported by `ended`, and not by the writes that it missed.
  for (const stream of child.stdio) stream?.on('error', () => undefined);
  const ended = once(child, 'close').then(([code, signal]) => {
    if (code === 0) return undefined;
    return signal ? `${tool} was ended by ${signal}` : `${tool} exited with status ${code}`;
  });
  return { child, ended };
}
