import { availableParallelism } from 'node:os';
import type { Program } from './decoder.js';
import { FfmpegLog } from './ffmpeg-log.js';
import type { Layout, VideoInfo } from './types.js';

/** Half of the cores, up to four. The rest are the tracker's. */
export function codecThreads(): string {
  return String(Math.min(Math.ceil(availableParallelism() / 2), 4));
}

/** Players stretch pixels that are not square. This costs nothing when they are. */
const SQUARE_PIXELS = 'scale=round(iw*sar):ih';

/** Threads that share a frame, and a short look at the input: neither holds frames back. */
const PROMPT = ['-thread_type', 'slice', '-analyzeduration', '1000000'];

class Ffmpeg extends FfmpegLog implements Program {
  readonly tool = 'ffmpeg';
  readonly stopSignal = 'SIGKILL';
  readonly args: string[];

  constructor(
    input: string[],
    scale: string,
    private readonly known: Partial<VideoInfo> = {},
  ) {
    super();
    // The usual formats pass unconverted. The last filter keeps the muxer from minding odd times.
    const filters = [scale, 'format=yuv420p|yuvj420p|rgb24', 'showinfo=checksum=0', 'setpts=N/TB'];
    this.args = [
      ...['-hide_banner', '-nostdin', '-nostats', '-loglevel', 'repeat+level+info'],
      ...['-filter_threads', '1', '-threads', codecThreads(), ...input],
      ...['-map', '0:V:0', '-vf', filters.join(','), '-vsync', 'passthrough', '-threads', '1'],
      ...['-f', 'rawvideo', '-avioflags', 'direct', '-flush_packets', '1', 'pipe:3'],
    ];
  }

  override get info(): VideoInfo {
    return { ...super.info, ...this.known };
  }
}

/** A source that is opened again keeps its first size, so that boxes keep their meaning. */
function scaleTo(size?: Layout): string {
  return size ? `scale=${size.width}:${size.height}` : SQUARE_PIXELS;
}

export function decodeFile(path: string): Program {
  return new Ffmpeg(['-i', `file:${path}`], SQUARE_PIXELS, { live: false });
}

/** Decodes `0.jpg`, `1.jpg` and so on in the working folder. A picture's time is its number. */
export function decodeNumberedImages(extension: string): Program {
  const fromZero = ['-f', 'image2', '-framerate', '1', '-start_number_range', '1'];
  return new Ffmpeg([...fromZero, '-i', `%d${extension}`], 'null');
}

export function decodeCamera(device: string, size?: Layout): Program {
  return new Ffmpeg([...PROMPT, '-f', 'v4l2', '-i', device], scaleTo(size), { live: true });
}

export function decodeUrl(url: string, size?: Layout): Program {
  const transport = /^rtsp:/.test(url) ? ['-rtsp_flags', 'prefer_tcp'] : [];
  return new Ffmpeg([...PROMPT, ...transport, '-i', url], scaleTo(size));
}
