import { KestrelError, messageOf } from '../support/errors.js';
import type { CanvasLayout } from './canvas.js';
import { codecThreads, syncOption } from './ffmpeg-setup.js';
import { rawInput } from './raw-input.js';
import { prepareReplacement } from './replacement.js';
import { type RunningTool, startTool } from './tool.js';

/** Frames a second, or `'arrival'` to time each frame by when it is written. */
export type Pace = number | 'arrival';

async function argumentsFor(partial: string, layout: CanvasLayout, pace: Pace): Promise<string[]> {
  const timing =
    pace === 'arrival'
      ? ['-use_wallclock_as_timestamps', '1', '-framerate', '120']
      : ['-framerate', `${pace}`];
  return [
    // Any error in writing fails the run. Half a frame, as a kill may leave, is dropped before that.
    ...['-xerror', '-fflags', '+discardcorrupt'],
    ...['-loglevel', 'error', '-y', ...timing, ...rawInput(layout)],
    ...[await syncOption(), 'vfr', '-threads', codecThreads()],
    ...['-c:v', 'libx264', '-preset', 'superfast', '-crf', '22', `file:${partial}`],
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

  static async open(path: string, layout: CanvasLayout, pace: Pace): Promise<Encoder> {
    const { partial, wrapper } = await prepareReplacement(path).catch((error: unknown) => {
      throw cannotWrite(path, messageOf(error));
    });
    const complaints: string[] = [];
    // In a session of its own, ffmpeg gets no Ctrl-C. However we end, it sees its input end and
    // finishes the file.
    const run = await startTool(
      'ffmpeg',
      await argumentsFor(partial, layout, pace),
      { stdio: ['pipe', 'ignore', 'pipe'], detached: true, wrapper },
      (line) => (complaints[0] ??= line.replace(/^(\[.*?\] |file:.*: )/, '')),
    );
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
    if (exit) throw cannotWrite(this.path, this.complaints[0] ?? exit);
  }
}
