import { mkdir } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { KestrelError, messageOf } from '../support/errors.js';
import { codecThreads, syncOption } from './ffmpeg-setup.js';
import { type RunningTool, startTool } from './tool.js';
import type { Layout } from './types.js';

/** Frames a second, or `'arrival'` to time each frame by when it is written. */
export type Pace = number | 'arrival';

const PIXEL_FORMATS = { i420: 'yuv420p', rgb: 'rgb24', rgba: 'rgba' };

async function argumentsFor(path: string, layout: Layout, pace: Pace): Promise<string[]> {
  const { width, height, format, matrix = 'bt601', range = 'limited' } = layout;
  const from = format === 'i420' ? `in_color_matrix=${matrix}:in_range=${range}:` : '';
  // Every player takes limited-range 4:2:0 H.264, whose sides must be even.
  const filters = [
    `scale=${from}out_color_matrix=${matrix}:out_range=limited`,
    'format=yuv420p',
    ...(width % 2 || height % 2 ? ['pad=2*ceil(iw/2):2*ceil(ih/2)'] : []),
  ];
  const timing =
    pace === 'arrival'
      ? ['-use_wallclock_as_timestamps', '1', '-framerate', '120']
      : ['-framerate', `${pace}`];
  return [
    ...['-loglevel', 'error', '-y', '-filter_threads', '1', '-probesize', '32', ...timing],
    ...[
      '-f',
      'rawvideo',
      '-pixel_format',
      PIXEL_FORMATS[format],
      '-video_size',
      `${width}x${height}`,
    ],
    ...[
      '-i',
      'pipe:0',
      '-vf',
      filters.join(','),
      await syncOption(),
      'vfr',
      '-threads',
      codecThreads(),
    ],
    ...['-c:v', 'libx264', '-preset', 'superfast', '-crf', '22', '-color_range', 'tv'],
    ...['-colorspace', matrix === 'bt709' ? 'bt709' : 'smpte170m', `file:${resolve(path)}`],
  ];
}

function cannotWrite(path: string, reason: string): KestrelError {
  return new KestrelError('VIDEO_FAILED', `Cannot write ${path}: ${reason}`);
}

/** Compresses raw frames into a video file. */
export class Encoder {
  private constructor(
    private readonly path: string,
    private readonly run: RunningTool,
    private readonly complaints: string[],
  ) {}

  static async open(path: string, layout: Layout, pace: Pace): Promise<Encoder> {
    await mkdir(dirname(path), { recursive: true }).catch((error: unknown) => {
      throw cannotWrite(path, messageOf(error));
    });
    const complaints: string[] = [];
    // In a session of its own, ffmpeg gets no Ctrl-C. However we end, it sees its input end and
    // finishes the file.
    const run = await startTool(
      'ffmpeg',
      await argumentsFor(path, layout, pace),
      { stdio: ['pipe', 'ignore', 'pipe'], detached: true },
      (line) => (complaints[0] ??= line.replace(/^(\[.*?\] |file:.*: )/, '')),
    );
    // A broken pipe reaches the callback of `write`.
    run.child.stdin?.on('error', () => undefined);
    return new Encoder(path, run, complaints);
  }

  /** Settles when the pixels have been taken, and their memory may be used again. */
  async write(pixels: Uint8Array): Promise<void> {
    const error = await new Promise((settle) => this.run.child.stdin?.write(pixels, settle));
    if (!error) return;
    await this.close();
    throw cannotWrite(this.path, messageOf(error));
  }

  async close(): Promise<void> {
    this.run.child.stdin?.end();
    const exit = await this.run.ended;
    const reason = this.complaints[0] ?? exit;
    if (reason) throw cannotWrite(this.path, reason);
  }
}
