import { availableParallelism } from 'node:os';
import { startTool } from './tool.js';

/** Half of the cores, up to four. The rest are the tracker's. */
export function codecThreads(): string {
  return String(Math.min(Math.ceil(availableParallelism() / 2), 4));
}

let knownVersion: number | undefined;

/** libavformat's: 58 in ffmpeg 4, which JetPack has, 59 in ffmpeg 5, and so on. */
export async function formatVersion(): Promise<number> {
  if (knownVersion) return knownVersion;
  let version = Infinity;
  const { ended } = await startTool('ffmpeg', ['-version'], { detached: true }, (line) => {
    version = Number(/^libavformat +(\d+)\./.exec(line)?.[1] ?? version);
  });
  await ended;
  return (knownVersion = version);
}

/**
 * The option that stops ffmpeg from repeating frames to fill a constant rate. ffmpeg 4 knows only
 * `-vsync`; ffmpeg 9 knows only `-fps_mode`, which came before 6.
 */
export async function syncOption(): Promise<string> {
  return (await formatVersion()) < 60 ? '-vsync' : '-fps_mode';
}
