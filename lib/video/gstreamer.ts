import type { Picture, Program } from './decoder.js';
import { usualMatrix } from './usual-matrix.js';
import type { Layout, VideoInfo } from './types.js';

/** GStreamer pads rows to four bytes. These are the layouts in which that adds nothing. */
const UNPADDED =
  'video/x-raw,format=I420,width=[8,16384,8],height=[2,16384,2];video/x-raw,format=RGBA';

/** Pixels go to descriptor 3, because some elements print to standard output. */
const SINK = `! videoconvert ! ${UNPADDED} ! identity name=kestrel silent=false ! fdsink fd=3 sync=false`;

const CAPS = /:kestrel\.GstPad:sink: caps = (.*)/;
const BUFFER = /:kestrel: last-message = chain .* pts: ?(?:(\d+):(\d+):([\d.]+))?/;
const ERROR = /^(?:ERROR|WARNING(?=: erroneous)): (?:from element \S*\/\w+:)?(.*)/;

/** GStreamer's named colorimetries as `range:matrix`. Range 1 is full; matrices 2 and 4 are BT.601. */
const COLORIMETRIES: Record<string, string> = {
  bt601: '2:4',
  bt709: '2:3',
  smpte240m: '2:5',
  bt2020: '2:6',
  bt2100: '2:6',
};

function layoutOf(caps: Record<string, string>): Layout {
  const [width, height] = [Number(caps.width), Number(caps.height)];
  if (caps.format === 'RGBA') return { width, height, format: 'rgba' };
  const { colorimetry = '2:0' } = caps;
  const [range, code = '0'] = (COLORIMETRIES[colorimetry.split('-')[0]] ?? colorimetry).split(':');
  const named = code === '2' || code === '4' ? 'bt601' : 'bt709';
  const matrix = code === '0' ? usualMatrix(width, height) : named;
  return { width, height, format: 'i420', matrix, range: range === '1' ? 'full' : 'limited' };
}

/** Splits a pipeline into words as a shell would, since `gst-launch-1.0` escapes their spaces. */
export function wordsOf(pipeline: string): string[] {
  const words = pipeline.match(/(?:"[^"]*"|'[^']*'|[^\s!])+|!/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

/** Runs a pipeline that ends in raw video. Its `identity` element describes each picture. */
export class Gstreamer implements Program {
  readonly tool = 'gst-launch-1.0';
  /** Cameras' drivers need an orderly end. */
  readonly stopSignal = 'SIGINT';
  readonly trueStamps = true;
  readonly args: string[];
  readonly info: VideoInfo = { live: false };
  complaint?: string;
  #layout?: Layout;

  constructor(pipeline: string) {
    this.args = ['--verbose', '--no-fault', ...wordsOf(`${pipeline} ${SINK}`)];
  }

  read(line: string): Picture | undefined {
    let match;
    if (line.startsWith('Pipeline is live')) {
      this.info.live = true;
    } else if ((match = CAPS.exec(line))) {
      const fields = match[1].replace(/["\\]/g, '').matchAll(/([\w-]+)=\(\w+\)([^,]+)/g);
      const caps = Object.fromEntries(Array.from(fields, ([, key, value]) => [key, value]));
      if (!caps.width) return undefined;
      this.#layout = layoutOf(caps);
      const [frames, seconds] = (caps.framerate ?? '0/1').split('/').map(Number);
      this.info.frameRate = (seconds && frames / seconds) || undefined;
    } else if (this.#layout && (match = BUFFER.exec(line))) {
      const seconds = match.slice(1).reduce((sum, part) => sum * 60 + Number(part), 0);
      return { layout: this.#layout, seconds: Number.isFinite(seconds) ? seconds : undefined };
    } else if ((match = ERROR.exec(line))) {
      this.complaint ??= match[1];
    }
    return undefined;
  }
}
