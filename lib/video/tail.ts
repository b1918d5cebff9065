import { open } from 'node:fs/promises';
import { USUAL_FRAME_RATE } from './time.js';
import type { DecoderTool } from './decoder.js';
import { probeStreams } from './probe.js';
import type { VideoSource } from './source.js';
import { shownStream } from './streams.js';

/** Their demuxers pass over zeros, or any other filler, to the end without a word. */
const UNCOMPLAINING = ['avi', 'mpegts', 'mpeg', 'h264', 'hevc', 'mjpeg'];
const SECTOR = 512;
/** An AVI that was written to a pipe claims this many frames or more. */
const UNKNOWN_LENGTH = 2 ** 30;
/** Frames by which a header's length and the last stamp may disagree. */
const SLACK = 1.5;
/** The same in seconds, for a length that may be the sound's. */
const RTSP_SLACK = 2;

async function endsInZeros(path: string): Promise<boolean> {
  const file = await open(path);
  try {
    const position = Math.max((await file.stat()).size - SECTOR, 0);
    const { buffer } = await file.read(Buffer.alloc(SECTOR), { position });
    return buffer.every((byte) => byte === 0);
  } finally {
    await file.close();
  }
}

/** Whether a recording that was decoded without complaint has lost its end, as after a power cut. */
export async function lacksTail(
  { kind, address: path }: VideoSource,
  { container = '', info }: DecoderTool,
  lastStamp: number,
  signal: AbortSignal,
): Promise<boolean> {
  // An RTSP server that hangs up looks like one that has finished.
  const stated = (info.frames ?? 0) / (info.frameRate ?? Infinity);
  if (container === 'rtsp') return stated > lastStamp + RTSP_SLACK;
  if (kind !== 'file' || !UNCOMPLAINING.includes(container)) return false;
  const stream = container === 'avi' && shownStream(await probeStreams(`file:${path}`, signal));
  if (stream && stream.frames < UNKNOWN_LENGTH) {
    const interval = 1 / (info.frameRate ?? USUAL_FRAME_RATE);
    return stream.frames * stream.tick > lastStamp + (1 + SLACK) * interval;
  }
  return !(stream && stream.codec === 'rawvideo') && endsInZeros(path);
}
