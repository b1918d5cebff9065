import type { Extent } from '../support/box.js';
import type { CanvasLayout } from './canvas.js';

const PIXEL_FORMATS = {
  i420: 'yuv420p',
  nv12: 'nv12',
  yuyv: 'yuyv422',
  rgb: 'rgb24',
  bgr: 'bgr24',
  rgba: 'rgba',
  bgra: 'bgra',
};

/**
 * ffmpeg's options for reading canvases from its standard input, as the limited-range 4:2:0 that every
 * player takes. Its sides must be even, so they are scaled to `size`, or else padded.
 */
export function rawInput(layout: CanvasLayout, size?: Extent): string[] {
  const { width, height, format, matrix = 'bt601', range = 'limited' } = layout;
  const scale = [
    ...(size ? [`w=${size.width}:h=${size.height}:flags=bilinear`] : []),
    ...(/rgb|bgr/.test(format) ? [] : [`in_color_matrix=${matrix}:in_range=${range}`]),
    `out_color_matrix=${matrix}:out_range=limited`,
  ];
  const pad = !size && (width % 2 || height % 2) ? ',pad=2*ceil(iw/2):2*ceil(ih/2)' : '';
  return [
    ...['-filter_threads', '1', '-probesize', '32', '-f', 'rawvideo'],
    ...['-pixel_format', PIXEL_FORMATS[format], '-video_size', `${width}x${height}`],
    ...['-i', 'pipe:0', '-vf', `scale=${scale.join(':')},format=yuv420p${pad}`],
    ...['-color_range', 'tv', '-colorspace', matrix === 'bt709' ? 'bt709' : 'smpte170m'],
  ];
}
