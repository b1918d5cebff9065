import { probeStamps, type StreamFacts } from './probe.js';

/** Seconds to land early by, since pictures just before a keyframe may need the one before it. */
const LEAD = 1;
/** Seconds of stamps past the start, which is more than any stream reorders. */
const MARGIN = 5;
/** Seconds by which two readings of one stamp may differ. */
const ROUNDING = 1e-5;

/** Where every packet is one picture with a stamp, packets can be counted in place of decoding. */
const CONTAINERS = ['mov', 'matroska'];
const CODECS = ['h264', 'hevc', 'mjpeg', 'prores', 'ffv1'];

/** A jump into a file that keeps the frame numbers and times of the whole. */
export interface Seek {
  seconds: number;
  placeOf(stamp: number): { index: number; time: number };
}

/** Nothing if the file must be decoded from its beginning. */
export async function planSeek(
  input: string,
  { index, container, codec }: StreamFacts,
  start: number,
  signal: AbortSignal,
): Promise<Seek | undefined> {
  if (start <= LEAD || !CONTAINERS.includes(container) || !CODECS.includes(codec)) return undefined;
  const stamps = await probeStamps(input, index, start + MARGIN, signal);
  if (stamps.length === 0) return undefined;
  return {
    seconds: start - LEAD,
    placeOf: (stamp) => ({
      index: stamps.findLastIndex((earlier) => earlier < stamp - ROUNDING) + 1,
      time: stamp - stamps[0],
    }),
  };
}
