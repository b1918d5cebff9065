import { NO_CHROMA } from '../runtime/colour.js';
import { byteSizeOf } from '../runtime/layout.js';
import { PixelPipe } from './pixel-pipe.js';
import { type StopSignal, supervised } from './supervisor.js';
import { type RunningTool, startTool, type Tool } from './tool.js';
import type { Layout, VideoInfo } from './types.js';
import { Wakeup } from './wakeup.js';

/** Milliseconds for which a stopping program's pixels are taken. Then its writes fail. */
const DRAIN = 2000;

/** A picture whose pixels are about to come. */
export interface Picture {
  /** Of the frame that it fills. */
  layout: Layout;
  /** Given for a grey picture, of which only the one plane comes: bytes from row to row. */
  greyStride?: number;
  /** On the source's own clock. */
  seconds?: number;
  /** The source's size or format has changed, and the picture was converted to fit `layout`. */
  converted?: boolean;
  /** It was predicted from pictures that never came. */
  broken?: boolean;
}

/** 8-bit grey is given as colourless `i420`. */
export function greyPicture(
  width: number,
  height: number,
  range: Layout['range'],
  greyStride = width,
): Picture {
  return { layout: { width, height, format: 'i420', matrix: 'bt601', range }, greyStride };
}

/** A program that writes raw pixels to descriptor 3, and the reading of what else it prints. */
export interface DecoderTool {
  readonly tool: Tool;
  readonly args: string[];
  /** Text for its standard input, or `0` to hand it ours. */
  readonly input?: string | 0;
  readonly stopSignal: StopSignal;
  /** It cannot yet take that signal in good order. */
  readonly starting?: boolean;
  /** Complete once the first picture is announced, as are the next three. */
  readonly info: VideoInfo;
  /** Whether a live source's stamps are the times of capture, and not made up. */
  readonly trueStamps: boolean;
  /** ffmpeg's first name for the input's format. */
  readonly container?: string;
  readonly videoStreams?: number;
  /** The program's own words for what went wrong, if anything has. */
  readonly complaint?: string;
  /** Whether the input has ended too early. */
  readonly truncated?: boolean;
  /** The first sign of bad data after the first picture. */
  readonly damage?: string;
  /** Takes in a printed line, and gives the picture that it announces. */
  read(line: string): Picture | undefined;
}

/** One run of a decoding program. */
export class Decoder {
  readonly #announced: Picture[] = [];
  readonly #changed = new Wakeup();
  #run!: RunningTool;
  #over = false;
  #spare = new Uint8Array();

  private constructor(
    readonly program: DecoderTool,
    private readonly pipe: PixelPipe,
  ) {}

  static async start(program: DecoderTool, cwd?: string): Promise<Decoder> {
    const { tool, args, input, stopSignal } = program;
    const [pipe, far] = await PixelPipe.open();
    const decoder = new Decoder(program, pipe);
    const stdin = typeof input === 'string' ? 'pipe' : (input ?? 'ignore');
    try {
      decoder.#run = await startTool(
        tool,
        args,
        { ...supervised(stopSignal), cwd, stdio: [stdin, 'pipe', 'pipe', far, 'pipe'] },
        (line) => decoder.#hear(line),
      );
    } finally {
      far.destroy();
    }
    decoder.#run.child.stdin?.end(input);
    void decoder.#run.ended.then(() => decoder.#finish());
    return decoder;
  }

  /** Waits for the next picture. Its pixels must be taken, by `fill` or `skip`, before asking again. */
  async next(): Promise<Picture | undefined> {
    while (this.#announced.length === 0 && !this.#over) await this.#changed.wait();
    return this.#announced.shift();
  }

  /** False if the pixels ran out. */
  async fill({ layout, greyStride }: Picture, target: Uint8Array): Promise<boolean> {
    if (!greyStride) return this.pipe.fill(target);
    const row = layout.width * (layout.format === 'gray16' ? 2 : 1);
    const plane = row * layout.height;
    target.fill(NO_CHROMA, plane);
    if (greyStride === row) return this.pipe.fill(target.subarray(0, plane));
    const padded = this.#spareOf(greyStride * layout.height);
    if (!(await this.pipe.fill(padded))) return false;
    for (let y = 0; y < layout.height; y++) {
      target.set(padded.subarray(y * greyStride, y * greyStride + row), y * row);
    }
    return true;
  }

  skip({ layout, greyStride }: Picture): Promise<boolean> {
    const bytes = greyStride ? greyStride * layout.height : byteSizeOf(layout);
    return this.pipe.fill(this.#spareOf(bytes));
  }

  /** Once the pictures have run out: why, unless it was simply the end. */
  async failure(): Promise<string | undefined> {
    const exit = await this.#run.ended;
    return exit && (this.program.complaint ?? exit);
  }

  /** Ends the program. `next` and `fill` give up at once. */
  async stop(): Promise<void> {
    if (!this.program.starting) this.#signal();
    this.#announced.length = 0;
    this.#finish();
    this.pipe.drain();
    const timer = setTimeout(() => {
      this.#signal();
      this.pipe.close();
    }, DRAIN);
    await this.#run.ended;
    clearTimeout(timer);
    this.pipe.close();
  }

  #signal(): void {
    this.#run.child.stdio[4]?.destroy();
  }

  #spareOf(bytes: number): Uint8Array {
    if (this.#spare.length !== bytes) this.#spare = new Uint8Array(bytes);
    return this.#spare;
  }

  #hear(line: string): void {
    const picture = this.program.read(line);
    if (this.#over && !this.program.starting) this.#signal();
    if (this.#over || !picture) return;
    this.#announced.push(picture);
    this.#changed.wake();
  }

  #finish(): void {
    this.#over = true;
    this.#changed.wake();
  }
}
