import { type Command, Option } from 'commander';
import type { Frame } from '../runtime/index.js';
import type { Engine } from '../tracker/index.js';
import type { VideoState } from '../video/index.js';
import {
  createWriter,
  type Format,
  FORMATS,
  type NumberedMark,
  type Wording,
} from './formats/index.js';
import { untilInterrupted } from './interrupt.js';
import { addEngineOptions, type EngineFlags, openEngine, parseRate, parseTime } from './options.js';
import { RunReport } from './run-report.js';

export interface RunFlags extends EngineFlags {
  start?: number;
  end?: number;
  frameRate?: number;
  format: Format;
  render?: string;
}

/** A command that finds objects in each frame of a source. */
export interface Job<S extends NumberedMark> extends Wording<S> {
  /** The progress bar's title. */
  task: string;
  /** Called before the source is read. It may choose where to begin. */
  prepare?(engine: Engine, signal: AbortSignal): Promise<{ start?: number; firstImage?: number }>;
  /** Called for each frame in turn. */
  find(frame: Frame, engine: Engine): Promise<readonly S[]>;
}

/** Adds the source, and the options for reading it and for writing what is found. */
export function addRunOptions(command: Command): Command {
  const format = new Option('--format <name>', 'of standard output');
  return addEngineOptions(
    command
      .argument(
        '<source>',
        'a video, a folder of images, /dev/videoN, a stream URL, env:VARIABLE, gst:PIPELINE, or - for standard input',
      )
      .option('--start <time>', 'begin here: seconds, or h:mm:ss', parseTime)
      .option('--end <time>', 'stop before this time', parseTime)
      .option('--frame-rate <fps>', 'gives times to images', parseRate)
      .addOption(format.choices(FORMATS).default('jsonl'))
      .option(
        '--render <file>',
        'also write a video with the boxes drawn on it (.mp4, .mov, .mkv)',
      ),
  );
}

/** Runs a job to the source's end or an interruption. All that was found by then is written. */
export async function run<S extends NumberedMark>(source: string, flags: RunFlags, job: Job<S>) {
  const { checkSource, readVideo, Rendering } = await import('../video/index.js');
  const { start, end, frameRate, render } = flags;
  await checkSource(source);
  const rendering = render === undefined ? undefined : await Rendering.open(render, source);
  const writer = createWriter(flags.format, job);
  const report = new RunReport(job.task);
  const onState = (state: VideoState) => {
    if (rendering && state.state === 'open') rendering.info = state;
    report.state(state);
  };
  const engine = await openEngine(flags);

  await untilInterrupted(async (signal) => {
    try {
      const chosen = await job.prepare?.(engine, signal);
      const options = { engine, signal, onState, start, end, frameRate, ...chosen };
      for await (const frame of readVideo(source, options)) {
        const objects = await job.find(frame, engine);
        const { index, time = null, width, height } = frame;
        process.stdout.write(writer.add({ frame: index, time, width, height, objects }));
        report.frame(objects);
        await rendering?.add(frame, objects);
      }
    } finally {
      for (const piece of (report.frames > 0 && writer.end?.()) || []) process.stdout.write(piece);
      report.summary();
      await Promise.all([rendering?.close(), engine.close()]);
    }
  });
}
