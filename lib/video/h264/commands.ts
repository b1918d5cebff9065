import { layOut } from '../../runtime/layout.js';
import type { Extent } from '../../support/box.js';
import type { CanvasLayout } from '../canvas.js';
import { rawInput } from '../raw-input.js';
import type { Tool } from '../tool.js';

export interface H264Settings {
  /** The most pictures a second. It is also the number from one keyframe to the next. */
  frameRate: number;
  /** A wider picture is scaled down to this. */
  width: number;
  /** A second, at the full frame rate. */
  kilobits: number;
}

/** A command that reads canvases from its standard input, and writes FLV to descriptor 3. */
type EncoderCommand = (
  layout: CanvasLayout,
  size: Extent,
  settings: H264Settings,
) => [Tool, string[]];

const software: EncoderCommand = (layout, size, { frameRate, kilobits }) => [
  'ffmpeg',
  [
    ...['-loglevel', 'error', '-fflags', '+discardcorrupt', '-framerate', `${frameRate}`],
    ...rawInput(layout, size),
    ...['-c:v', 'libx264', '-threads', '1', '-preset', 'superfast', '-tune', 'zerolatency'],
    ...['-g', `${frameRate}`, '-crf', '23', '-maxrate', `${kilobits}k`, '-bufsize', `${kilobits}k`],
    ...['-flush_packets', '1', '-f', 'flv', '-flvflags', 'no_duration_filesize', 'pipe:3'],
  ],
];

const jetson: EncoderCommand = (layout, { width, height }, { frameRate, kilobits }) => {
  const { size, stride, chromaStride, offsets } = layOut(layout, 'ignore');
  const strides = offsets.map((_, plane) => (plane === 0 ? stride : chromaStride));
  const pipeline = [
    'fdsrc fd=0 blocksize=262144',
    `rawvideoparse format=${layout.format.replace('yuyv', 'yuy2')} framerate=${frameRate}/1 ` +
      `width=${layout.width} height=${layout.height} frame-size=${size} ` +
      `plane-strides=<${strides.join()}> plane-offsets=<${offsets.join()}>`,
    'videoconvert ! video/x-raw,format=I420',
    `nvvidconv ! video/x-raw(memory:NVMM),format=NV12,width=${width},height=${height}`,
    `nvv4l2h264enc bitrate=${kilobits * 1000} iframeinterval=${frameRate} idrinterval=${frameRate} ` +
      'poc-type=2 maxperf-enable=true',
    'h264parse ! flvmux streamable=true ! fdsink fd=3 sync=false',
  ];
  return ['gst-launch-1.0', ['--quiet', '--no-fault', ...pipeline.join(' ! ').split(' ')]];
};

export const ENCODER_COMMANDS = { software, jetson };
export type EncoderName = keyof typeof ENCODER_COMMANDS;
