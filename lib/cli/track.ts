import { type Command, Option } from 'commander';
import type { Tracker } from '../tracker/index.js';
import type { Box, Point } from '../support/box.js';
import type { VideoState } from '../video/index.js';
import { untilInterrupted } from './interrupt.js';
import {
  addEngineOptions,
  type EngineFlags,
  openEngine,
  parseBox,
  parsePoint,
  parseSeed,
} from './options.js';
import { TrackReport } from './track-report.js';

interface Flags extends EngineFlags {
  box?: Box;
  point?: Point;
  seed?: number;
  render?: string;
}

const EXAMPLES = `
Examples:
  kestrel track flight.mp4 --box 610,340,14,32 --render tracked.mp4 > boxes.jsonl
  kestrel track rtsp://camera.local/main --point 640,360
  kestrel track 'gst:v4l2src ! image/jpeg ! jpegdec' --box 300,200,40,80`;

export function register(program: Command): void {
  const point = new Option('--point <x,y>', 'a point on the target, in place of a box');
  const command = program
    .command('track')
    .description('follow one target, printing a line of JSON for each frame')
    .argument('<source>', 'a video, a folder of images, /dev/videoN, a stream URL or gst:PIPELINE')
    .option(
      '--box <x,y,w,h>',
      'the target in the first frame, in pixels from the top left',
      parseBox,
    )
    .addOption(point.argParser(parsePoint).conflicts('box'))
    .option('--render <file>', 'also write a video with the box drawn on it (.mp4, .mov, .mkv)')
    .option('--seed <number>', "for the tracker's random choices", parseSeed)
    .addHelpText('after', EXAMPLES);
  addEngineOptions(command).action((source: string, flags: Flags) => {
    const target = flags.box ?? flags.point;
    return target
      ? track(source, target, flags)
      : command.error('error: name the target with --box x,y,w,h or --point x,y');
  });
}

async function track(source: string, target: Box | Point, flags: Flags): Promise<void> {
  const { checkSource, readVideo, Rendering } = await import('../video/index.js');
  await checkSource(source);
  const rendering =
    flags.render === undefined ? undefined : await Rendering.open(flags.render, source);
  const engine = await openEngine(flags);
  const report = new TrackReport();
  const onState = (state: VideoState) => {
    if (rendering && state.state === 'open') rendering.info = state;
    report.state(state);
  };

  await untilInterrupted(async (signal) => {
    try {
      let tracker: Tracker | undefined;
      for await (const frame of readVideo(source, { engine, signal, onState })) {
        if (tracker) await tracker.update(frame);
        else tracker = await engine.track(frame, target, { seed: flags.seed });
        report.result(tracker.result);
        await rendering?.add(frame, tracker.result);
      }
    } finally {
      report.summary();
      await Promise.all([rendering?.close(), engine.close()]);
    }
  });
}
