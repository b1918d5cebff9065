import { PixelPipe } from './pixel-pipe.js';
import { type RunningTool, startTool, type Tool } from './tool.js';
import type { Layout, VideoInfo } from './types.js';
import { Wakeup } from './wakeup.js';

/** Milliseconds for a program to end in good order before it is killed. */
const GRACE = 1000;

/** A picture whose pixels are about to come. */
export interface Picture {
  /** Of the bytes in the pipe. */
  layout: Layout;
  /** On the source's own clock. */
  seconds?: number;
  /** The source's size or format has changed, and the picture was converted to fit `layout`. */
  converted?: boolean;
}

/** A program that writes raw pixels to descriptor 3, and the reading of what else it prints. */
export interface Program {
  readonly tool: Tool;
  readonly args: string[];
  readonly stopSignal: NodeJS.Signals;
  /** Complete once the first picture is announced. */
  readonly info: VideoInfo;
  /** Whether a live source's stamps are the times of capture, and not made up. */
  readonly trueStamps: boolean;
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

  private constructor(
    readonly program: Program,
    private readonly pipe: PixelPipe,
  ) {}

  static async start(program: Program, cwd?: string): Promise<Decoder> {
    const [pipe, far] = await PixelPipe.open();
    const decoder = new Decoder(program, pipe);
    try {
      decoder.#run = await startTool(
        program.tool,
        program.args,
        { cwd, stdio: ['ignore', 'pipe', 'pipe', far] },
        (line) => decoder.#hear(line),
      );
    } finally {
      far.destroy();
    }
    void decoder.#run.ended.then(() => decoder.#finish());
    return decoder;
  }

  /** Waits for the next picture. Its pixels must be taken with `fill` before asking again. */
  async next(): Promise<Picture | undefined> {
    while (this.#announced.length === 0 && !this.#over) await this.#changed.wait();
    return this.#announced.shift();
  }

  fill(target: Uint8Array): Promise<boolean> {
    return this.pipe.fill(target);
  }

  /** Once the pictures have run out: why, unless it was simply the end. */
  async failure(): Promise<string | undefined> {
    const exit = await this.#run.ended;
    return exit && (this.program.complaint ?? exit);
  }

  /** Ends the program. `next` and `fill` give up at once. */
  async stop(): Promise<void> {
    const { child, ended } = this.#run;
    if (!child.killed) child.kill(this.program.stopSignal);
    this.#announced.length = 0;
    this.#finish();
    this.pipe.close();
    const timer = setTimeout(() => child.kill('SIGKILL'), GRACE);
    await ended;
    clearTimeout(timer);
  }

  #hear(line: string): void {
    const picture = this.#over ? undefined : this.program.read(line);
    if (!picture) return;
    this.#announced.push(picture);
    this.#changed.wake();
  }

  #finish(): void {
    this.#over = true;
    this.#changed.wake();
  }
}
