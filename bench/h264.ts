import { execFileSync } from 'node:child_process';
import { rm, writeFile } from 'node:fs/promises';
import type { FrameInput } from '../lib/index.js';
import { shuttle } from './footage.js';

export const RATE = 30;

function ffmpeg(flags: string, from: string, ...rest: string[]): void {
  execFileSync('ffmpeg', ['-v', 'error', ...flags.split(' '), '-i', from, ...rest]);
}

/** Writes RGB frames forwards and then backwards as H.264, and gives how many that made. */
export async function writeRound(frames: FrameInput[], path: string): Promise<number> {
  const [raw, next, length] = [`${path}.rgb`, shuttle(frames), 2 * frames.length - 2];
  await writeFile(
    raw,
    Array.from({ length }, (_, i) => (i > 0 ? next() : frames[0]).data as Uint8Array),
  );
  const input = `-f rawvideo -pix_fmt rgb24 -s ${frames[0].width}x${frames[0].height} -r ${RATE}`;
  ffmpeg(input, raw, '-preset', 'veryfast', '-pix_fmt', 'yuv420p', path);
  await rm(raw);
  return length;
}

export function repeatVideo(from: string, rounds: number, to: string): void {
  ffmpeg(`-stream_loop ${rounds - 1}`, from, '-c', 'copy', to);
}
