import type { Program } from './decoder.js';
import { FfmpegLog } from './ffmpeg-log.js';
import { codecThreads, syncOption } from './ffmpeg-setup.js';
import type { Layout, VideoInfo } from './types.js';

/** Players stretch pixels that are not square. This costs nothing when they are. */
const SQUARE_PIXELS = 'scale=round(iw*sar):ih';

/** Threads that share a frame, and a short look at the input: neither holds frames back. */
const PROMPT = ['-thread_type', 'slice', '-analyzeduration', '1000000'];

class Ffmpeg extends FfmpegLog implements Program {
  readonly tool = 'ffmpeg';
  readonly stopSignal = 'SIGKILL';

  constructor(
    readonly args: string[],
    private readonly known: Partial<VideoInfo>,
  ) {
    super();
  }

  override get info(): VideoInfo {
    return { ...super.info, ...this.known };
  }
}

async function decode(input: string[], scale: string, known: Partial<VideoInfo> = {}) {
  // The usual formats pass unconverted. The last filter keeps the muxer from minding odd times.
  const filters = [scale, 'format=yuv420p|yuvj420p|rgb24', 'showinfo=checksum=0', 'setpts=N/TB'];
  const args = [
    ...['-hide_banner', '-nostdin', '-nostats', '-loglevel', 'repeat+level+info'],
    ...['-filter_threads', '1', '-threads', codecThreads(), ...input],
    ...['-map', '0:V:0', '-vf', filters.join(','), await syncOption(), 'passthrough'],
    ...['-threads', '1', '-f', 'rawvideo', '-avioflags', 'direct', '-flush_packets', '1', 'pipe:3'],
  ];
  return new Ffmpeg(args, known);
}

/** A source that is opened again keeps its first size, so that boxes keep their meaning. */
function scaleTo(size?: Layout): string {
  return size ? `scale=${size.width}:${size.height}` : SQUARE_PIXELS;
}

export function decodeFile(path: string, storedPixels = false): Promise<Program> {
  return decode(['-i', `file:${path}`], storedPixels ? 'null' : SQUARE_PIXELS, { live: false });
}

/** Decodes `0.jpg`, `1.jpg` and so on in the working folder. A picture's time is its number. */
export function decodeNumberedImages(extension: string): Promise<Program> {
  const fromZero = ['-f', 'image2', '-framerate', '1', '-start_number_range', '1'];
  return decode([...fromZero, '-i', `%d${extension}`], 'null');
}

export function decodeCamera(device: string, size?: Layout): Promise<Program> {
  return decode([...PROMPT, '-f', 'v4l2', '-i', device], scaleTo(size), { live: true });
}

export function decodeUrl(url: string, size?: Layout): Promise<Program> {
  const transport = /^rtsp:/.test(url) ? ['-rtsp_flags', 'prefer_tcp'] : [];
  return decode([...PROMPT, ...transport, '-i', url], scaleTo(size));
}
