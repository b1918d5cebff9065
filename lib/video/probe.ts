import { secondsOf } from './time.js';
import { startTool } from './tool.js';

/** What a recording's header says of one of its video streams. */
export interface StreamFacts {
  index: number;
  codec: string;
  container: string;
  pixels: number;
  isDefault: boolean;
  /** These are NaN when the header does not give them. */
  frames: number;
  seconds: number;
  /** Seconds to a unit of its stamps. */
  tick: number;
}

/** Each line of ffprobe's answer as its fields. A file that it cannot read gives none. */
async function probe(input: string, options: string[], signal: AbortSignal) {
  const rows: Record<string, string | undefined>[] = [];
  const args = ['-loglevel', 'quiet', '-of', 'compact', ...options, '-i', input];
  const { child, ended } = await startTool('ffprobe', args, {}, (line) => {
    const [section, ...fields] = line.split('|');
    rows.push({ section, ...Object.fromEntries(fields.map((field) => field.split('='))) });
  });
  const stop = () => child.kill('SIGKILL');
  signal.addEventListener('abort', stop);
  await ended;
  signal.removeEventListener('abort', stop);
  signal.throwIfAborted();
  return rows;
}

/** The video streams of a file or URL, without cover pictures. */
export async function probeStreams(input: string, signal: AbortSignal): Promise<StreamFacts[]> {
  const entries = [
    'stream=index,codec_name,width,height,nb_frames,duration,time_base',
    'stream_disposition=default',
    'stream_tags=DURATION',
    'format=format_name',
  ];
  const options = ['-select_streams', 'V', '-show_entries', entries.join(':')];
  const rows = await probe(input, options, signal);
  const [container] = (rows.at(-1)?.format_name ?? '').split(',');
  return rows
    .filter(({ section }) => section === 'stream')
    .map((row) => {
      const [numerator, denominator] = `${row.time_base}`.split('/').map(Number);
      return {
        index: Number(row.index),
        codec: `${row.codec_name}`,
        container,
        pixels: Number(row.width) * Number(row.height),
        isDefault: row['disposition:default'] === '1',
        frames: Number(row.nb_frames),
        seconds: Number(row.duration) || secondsOf(`${row['tag:DURATION']}`),
        tick: numerator / denominator,
      };
    });
}

/** The stamps of the pictures that a stream shows in its first seconds, in order. Nothing is decoded. */
export async function probeStamps(
  input: string,
  stream: number,
  seconds: number,
  signal: AbortSignal,
): Promise<number[]> {
  const part = ['-select_streams', `${stream}`, '-read_intervals', `%+${seconds.toFixed(3)}`];
  const rows = await probe(input, [...part, '-show_entries', 'packet=pts_time,flags'], signal);
  const key = rows.findIndex(({ flags }) => flags?.includes('K'));
  return rows
    .slice(key)
    .filter(({ flags }) => flags && !flags.includes('D'))
    .map((row) => Number(row.pts_time))
    .filter((stamp) => stamp >= Number(rows[key].pts_time))
    .sort((a, b) => a - b);
}
