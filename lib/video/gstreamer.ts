import { greyPicture, type Picture, type DecoderTool } from './decoder.js';
import { secondsOf } from './time.js';
import { usualMatrix } from './usual-matrix.js';
import type { VideoInfo } from './types.js';

/** GStreamer pads rows to four bytes. These are the layouts in which that adds nothing, and the greys. */
const FORMATS = ['I420,width=[8,16384,8],height=[2,16384,2]', 'RGBA', 'GRAY8', 'GRAY16_LE']
  .map((format) => `video/x-raw,format=${format}`)
  .join(';');

/** Pixels go to descriptor 3, because some elements print to standard output. */
const SINK = `! videoconvert ! ${FORMATS} ! identity name=kestrel silent=false ! fdsink fd=3 sync=false`;

const CAPS = /:kestrel\.GstPad:sink: caps = (.*)/;
const BUFFER = /:kestrel: last-message = chain .* pts: ?(\d+:\d+:[\d.]+)?/;
const ERROR = /^(?:ERROR|WARNING(?=: erroneous)): (?:from element \S*\/\w+:)?(.*)/;
/** Argus, the Jetson's camera service, prints this and then ends the stream as if all were well. */
const ARGUS_ERROR = /^Error generated\. (?:.*?:\d+ )?(.*)/;

/** GStreamer's named colorimetries as `range:matrix`. Range 1 is full; matrices 2 and 4 are BT.601. */
const COLORIMETRIES: Record<string, string> = {
  bt601: '2:4',
  bt709: '2:3',
  smpte240m: '2:5',
  bt2020: '2:6',
  bt2100: '2:6',
};

function pictureOf(caps: Record<string, string>): Picture {
  const [width, height] = [Number(caps.width), Number(caps.height)];
  const padded = (bytes: number) => 4 * Math.ceil(bytes / 4);
  if (caps.format === 'RGBA') return { layout: { width, height, format: 'rgba' } };
  if (caps.format === 'GRAY8') return greyPicture(width, height, 'full', padded(width));
  if (caps.format === 'GRAY16_LE') {
    return { layout: { width, height, format: 'gray16' }, greyStride: padded(2 * width) };
  }
  const { colorimetry = '2:0' } = caps;
  const [range, code = '0'] = (COLORIMETRIES[colorimetry.split('-')[0]] ?? colorimetry).split(':');
  const named = code === '2' || code === '4' ? 'bt601' : 'bt709';
  const matrix = code === '0' ? usualMatrix(width, height) : named;
  return {
    layout: { width, height, format: 'i420', matrix, range: range === '1' ? 'full' : 'limited' },
  };
}

/** Splits a pipeline into words as a shell would, since `gst-launch-1.0` escapes their spaces. */
export function wordsOf(pipeline: string): string[] {
  const words = pipeline.match(/(?:"[^"]*"|'[^']*'|[^\s!])+|!/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

/** Runs a pipeline that ends in raw video. Its `identity` element describes each picture. */
export class Gstreamer implements DecoderTool {
  readonly tool = 'gst-launch-1.0';
  /** Cameras' drivers need an orderly end. */
  readonly stopSignal = 'INT';
  readonly trueStamps = true;
  readonly args: string[];
  readonly info: VideoInfo = { live: false };
  /** `gst-launch-1.0` opens the camera before it handles signals. */
  starting = true;
  complaint?: string;
  #picture?: Picture;

  constructor(pipeline: string) {
    this.args = ['--verbose', '--no-fault', ...wordsOf(`${pipeline} ${SINK}`)];
  }

  read(line: string): Picture | undefined {
    let match;
    if (/^(Pipeline is PREROLL|Setting pipeline to PLAYING)/.test(line)) this.starting = false;
    if (line.startsWith('Pipeline is live')) {
      this.info.live = true;
    } else if ((match = CAPS.exec(line))) {
      const fields = match[1].replace(/["\\]/g, '').matchAll(/([\w-]+)=\(\w+\)([^,]+)/g);
      const caps = Object.fromEntries(Array.from(fields, ([, key, value]) => [key, value]));
      if (!caps.width) return undefined;
      this.#picture = pictureOf(caps);
      const [frames, seconds] = (caps.framerate ?? '0/1').split('/').map(Number);
      this.info.frameRate = (seconds && frames / seconds) || undefined;
    } else if (this.#picture && (match = BUFFER.exec(line))) {
      this.starting = false;
      const seconds = secondsOf(match[1] ?? 'none');
      return { ...this.#picture, seconds: Number.isFinite(seconds) ? seconds : undefined };
    } else if ((match = ERROR.exec(line) ?? ARGUS_ERROR.exec(line))) {
      this.complaint ??= match[1];
    }
    return undefined;
  }
}
