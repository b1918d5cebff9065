import type { Layout } from './types.js';

/** One plane of a picture. `shrink` is how many picture pixels lie along a side of one of its own. */
export interface Plane {
  offset: number;
  width: number;
  height: number;
  channels: number;
  shrink: number;
}

export function planesOf({ width, height, format }: Layout): Plane[] {
  const whole = { offset: 0, width, height, shrink: 1 };
  if (format !== 'i420') return [{ ...whole, channels: format === 'rgb' ? 3 : 4 }];
  const half = {
    width: Math.ceil(width / 2),
    height: Math.ceil(height / 2),
    channels: 1,
    shrink: 2,
  };
  return [
    { ...whole, channels: 1 },
    { ...half, offset: width * height },
    { ...half, offset: width * height + half.width * half.height },
  ];
}

export function bytesOf(layout: Layout): number {
  return planesOf(layout).reduce(
    (sum, plane) => sum + plane.width * plane.height * plane.channels,
    0,
  );
}

/** What players assume of a video that does not name its matrix: BT.709 if it is high definition. */
export function usualMatrix(width: number, height: number): 'bt601' | 'bt709' {
  return Math.max(width, height) >= 1280 || Math.min(width, height) > 576 ? 'bt709' : 'bt601';
}
