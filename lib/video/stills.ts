import type { PlainFrame } from '../runtime/types.js';
import { decodeFile, type Plan } from './ffmpeg.js';
import { plainFrames } from './plain-frames.js';
import { probeStreams } from './probe.js';
import { type ReadOptions, readVideo } from './read.js';
import { withDecoder } from './reading.js';
import { cannotRead, identify } from './source.js';
import { Span } from './span.js';
import { shownStream } from './streams.js';
import type { VideoState } from './types.js';

/** Seconds to land early by, each tried if the one before landed too late, as it can in MPEG-TS. */
const LEADS = [0.1, 3, 20, Infinity];
/** Seconds for a camera to set its exposure. */
const WARM_UP = 0.5;

/** The positions that a source has: seconds of a video, or numbers of images. */
export interface Timeline {
  unit: 'seconds' | 'images';
  /** Where `start` lies. */
  initial: number;
  last: number;
  step: number;
}

type Part = Pick<ReadOptions<never>, 'start' | 'end' | 'frameRate'>;

export interface Still {
  frame: PlainFrame;
  position: number;
  /** The options with which `readVideo` begins at this frame. */
  from: Pick<ReadOptions<never>, 'start' | 'firstImage'>;
}

/** Single frames of a source, in any order. Without a timeline, each is the first that it gives. */
export interface Stills {
  timeline?: Timeline;
  at(position: number): Promise<Still>;
}

async function firstFrame(
  source: string | string[],
  part: Part,
  signal: AbortSignal,
): Promise<PlainFrame> {
  let live = false;
  const onState = (news: VideoState) => void (live ||= news.state === 'open' && news.live);
  let last: PlainFrame | undefined;
  for await (const frame of readVideo(source, { ...part, engine: plainFrames, signal, onState })) {
    last = { ...frame, data: frame.data.slice() };
    if (!live || (frame.time ?? 0) >= WARM_UP) break;
  }
  if (!last) throw cannotRead(`${source}`, 'it holds no frames');
  return last;
}

function imageStills(paths: readonly string[], part: Part, signal: AbortSignal): Stills {
  const [initial, after] = new Span(part.start, part.end).images(paths.length, part.frameRate);
  return {
    timeline: { unit: 'images', initial, last: after - 1, step: 1 },
    async at(wanted) {
      const position = Math.min(Math.round(wanted), after - 1);
      const frame = await firstFrame([paths[position]], {}, signal);
      return { frame, position, from: { start: undefined, firstImage: position } };
    },
  };
}

/** Decodes from the plan's place until `isLast` a stamp. Gives the last picture, and the first's stamp. */
async function decodeUntil(
  path: string,
  plan: Plan,
  signal: AbortSignal,
  isLast: (stamp: number) => boolean,
) {
  return withDecoder(await decodeFile(path, plan), { signal }, async (decoder) => {
    let found;
    for (let picture; (picture = await decoder.next());) {
      const frame = plainFrames.createFrame(picture.layout);
      if (!(await decoder.fill(picture, frame.data))) break;
      if (picture.broken) continue;
      const { layout, seconds: stamp = NaN } = picture;
      const first: number = found?.first ?? stamp;
      found = { frame, layout, stamp, first, info: decoder.program.info };
      if (isLast(stamp)) break;
    }
    return found;
  });
}

/** Jumps by the file's index, so the cost does not grow with the position. Nothing if it has no length. */
async function fileStills(
  path: string,
  part: Part,
  signal: AbortSignal,
): Promise<Stills | undefined> {
  const stream = shownStream(await probeStreams(`file:${path}`, signal))?.index;
  const origin = await decodeUntil(path, { stream, seek: 0 }, signal, () => true);
  const { frames, frameRate } = origin?.info ?? {};
  if (!origin || !frames || !frameRate || Number.isNaN(origin.stamp)) return undefined;
  const span = new Span(part.start, part.end);
  const [first, after] = span.bounds(frames, frameRate);
  if (first >= after) throw span.missed(path);
  const [step, last] = [1 / frameRate, (after - 1) / frameRate];
  return {
    timeline: { unit: 'seconds', initial: first * step, last, step },
    async at(wanted) {
      const time = Math.min(wanted, last);
      const goal = origin.stamp + time;
      for (const lead of LEADS) {
        const plan = { stream, size: origin.layout, seek: Math.max(time - lead, 0) };
        const found = await decodeUntil(path, plan, signal, (stamp) => stamp > goal - step / 2);
        if (!found || (plan.seek > 0 && found.first > goal + step / 2)) continue;
        const position = Math.max(found.stamp - origin.stamp, 0);
        // A millisecond early, since stamps are printed rounded.
        const start = Math.max(Math.round(position * 1000 - 1) / 1000, 0);
        return { frame: found.frame, position, from: { start } };
      }
      throw cannotRead(path, `it has no frame at ${time} s`);
    },
  };
}

export async function openStills(name: string, part: Part, signal: AbortSignal): Promise<Stills> {
  const source = await identify(name);
  if (source.kind === 'images') return imageStills(source.paths, part, signal);
  if (source.kind === 'pipe')
    throw new RangeError('a pipe cannot be read twice, so its targets must be named');
  const seekable =
    source.kind === 'file' && !part.frameRate && (await fileStills(source.address, part, signal));
  if (seekable) return seekable;
  return {
    at: async () => ({ frame: await firstFrame(name, part, signal), position: 0, from: {} }),
  };
}
