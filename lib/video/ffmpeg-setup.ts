import { availableParallelism } from 'node:os';
import { startTool } from './tool.js';

/** Half of the cores, up to four. The rest are the tracker's. */
export function codecThreads(): string {
  return String(Math.min(Math.ceil(availableParallelism() / 2), 4));
}

let knownName: string | undefined;

/**
 * The option that stops ffmpeg from repeating frames to fill a constant rate. ffmpeg 4, which
 * JetPack has, knows only `-vsync`; ffmpeg 9 knows only `-fps_mode`, which came before 6.
 */
export async function syncOption(): Promise<string> {
  if (knownName) return knownName;
  let old = false;
  const { ended } = await startTool('ffmpeg', ['-version'], {}, (line) => {
    old ||= /^libavformat +5\d\./.test(line);
  });
  await ended;
  return (knownName = old ? '-vsync' : '-fps_mode');
}
