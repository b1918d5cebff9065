import type { DecoderTool } from './decoder.js';
import { FfmpegLog } from './ffmpeg-log.js';
import { codecThreads, formatVersion, syncOption } from './ffmpeg-setup.js';
import type { Layout, VideoInfo } from './types.js';

/** Players stretch pixels that are not square. This costs nothing when they are. */
const SQUARE_PIXELS = 'scale=round(iw*sar):ih';
/** These pass unconverted. Without `gray`, ffmpeg would widen 8-bit grey to 16. */
const FORMATS = 'format=yuv420p|yuvj420p|rgb24|gray|gray16le';

/** Microseconds of a live input to look at before decoding it. */
const SHORT_LOOK = '1000000';
/** Threads that share a frame, and a short look at the input: neither holds frames back. */
const PROMPT = ['-thread_type', 'slice', '-analyzeduration', SHORT_LOOK];
const NETWORK = 'tcp,udp,tls,rtp,srtp,srt,http,https,httpproxy,crypto,rtmp,rtmps';

/** What has been learned of a source, for the next time that it is opened. */
export interface Plan {
  /** A source keeps its first size, so that boxes keep their meaning. */
  size?: Layout;
  /** The index of the stream to decode, in place of the first video stream. */
  stream?: number;
  /** Seconds of a file to pass over. Stamps are then the file's own. */
  seek?: number;
  /** A file's pixels are not made square. */
  storedPixels?: boolean;
}

interface Job extends Plan {
  options: string[];
  input?: DecoderTool['input'];
  live?: boolean;
  /** In place of what the container suggests. */
  stamped?: boolean;
  scale?: string;
  map?: string[];
}

class Ffmpeg extends FfmpegLog implements DecoderTool {
  readonly tool = 'ffmpeg';
  readonly stopSignal = 'USR1';
  readonly input: DecoderTool['input'];

  constructor(
    readonly args: string[],
    private readonly job: Job,
  ) {
    super();
    this.input = job.input;
  }

  override get info(): VideoInfo {
    const { live, ...rest } = super.info;
    return { live: this.job.live ?? live, ...rest };
  }

  override get trueStamps(): boolean {
    return this.job.stamped ?? super.trueStamps;
  }
}

async function decode(job: Job): Promise<DecoderTool> {
  const { options, size, stream = 'V:0', seek, map = ['-map', `0:${stream}`] } = job;
  const { scale = size ? `scale=${size.width}:${size.height}` : SQUARE_PIXELS } = job;
  // The last filter keeps the muxer from minding odd times.
  const filters = [scale, FORMATS, 'showinfo=checksum=0', 'setpts=N/TB'];
  const args = [
    ...['-hide_banner', '-nostdin', '-nostats', '-loglevel', 'repeat+level+info'],
    ...(seek === undefined ? [] : ['-copyts']),
    ...(seek ? ['-ss', seek.toFixed(3)] : []),
    ...['-filter_threads', '1', '-threads', codecThreads(), ...options],
    ...[...map, '-vf', filters.join(','), await syncOption(), 'passthrough'],
    ...['-threads', '1', '-f', 'rawvideo', '-avioflags', 'direct', '-flush_packets', '1', 'pipe:3'],
  ];
  return new Ffmpeg(args, job);
}

export function decodeFile(path: string, plan: Plan): Promise<DecoderTool> {
  const scale = plan.storedPixels ? 'null' : undefined;
  return decode({ ...plan, scale, options: ['-i', `file:${path}`], live: false });
}

/** Standard input or a named pipe. It cannot be opened twice, so ffmpeg picks the stream. */
export function decodePipe(path: string): Promise<DecoderTool> {
  const [address, input] = path === '-' ? (['pipe:0', 0] as const) : [`file:${path}`];
  return decode({ options: ['-i', address], input, map: ['-an', '-sn', '-dn'], live: false });
}

/** Decodes `0.jpg`, `1.jpg` and so on in the working folder. A picture's time is its number. */
export function decodeNumberedImages(extension: string): Promise<DecoderTool> {
  const fromZero = ['-f', 'image2', '-framerate', '1', '-start_number_range', '1'];
  // Otherwise the rows that a JPEG lacks are left as an earlier image had them. A TIFF would
  // be refused for any unusual tag.
  const strict = extension === '.jpg' ? ['-err_detect', 'explode'] : [];
  return decode({ options: [...fromZero, ...strict, '-i', `%d${extension}`], scale: 'null' });
}

export function decodeCamera(device: string, plan: Plan): Promise<DecoderTool> {
  return decode({ ...plan, options: [...PROMPT, '-f', 'v4l2', '-i', device], live: true });
}

export function decodeUrl(url: string, plan: Plan): Promise<DecoderTool> {
  const transport = /^rtsp:/.test(url) ? ['-rtsp_flags', 'prefer_tcp'] : [];
  return decode({ ...plan, options: [...PROMPT, ...transport, '-i', url] });
}

/** The URL goes to ffmpeg as a playlist on its standard input, so that `ps` does not show it. */
export async function decodeSecretUrl(url: string, plan: Plan): Promise<DecoderTool> {
  const lines = [`file '${url.replaceAll("'", "'\\''")}'`];
  // ffmpeg 4's playlists take no options.
  if ((await formatVersion()) > 58) {
    lines.push(`option analyzeduration ${SHORT_LOOK}`);
    if (/^rtsp:/.test(url)) lines.push('option rtsp_flags prefer_tcp');
  }
  const playlist = ['-f', 'concat', '-safe', '0', '-protocol_whitelist', `pipe,${NETWORK}`];
  return decode({
    ...plan,
    options: [...PROMPT, ...playlist, '-i', 'pipe:0'],
    input: `${lines.join('\n')}\n`,
    stamped: !/^(https?|tcp|udp):/.test(url),
  });
}
