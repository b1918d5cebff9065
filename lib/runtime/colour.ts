import type { ColourMatrix, ColourRange } from './types.js';

/** The U and V of a grey. */
export const NO_CHROMA = 128;

/** The shares of red and blue in luma, from ITU-R BT.601 and BT.709. */
const lumaShares = { bt601: [0.299, 0.114], bt709: [0.2126, 0.0722] } as const;

/** Three rows that give R, G and B, 0 to 255, from a pixel's three channels and a constant. */
export function colourRows(
  model: 'rgb' | 'gray' | 'yuv',
  matrix: ColourMatrix,
  range: ColourRange,
): number[][] {
  if (model === 'rgb') return [0, 1, 2].map((k) => [0, 1, 2, 3].map((i) => Number(i === k)));

  const [black, lumaGain, chromaGain] = range === 'full' ? [0, 1, 1] : [16, 255 / 219, 255 / 224];
  const [red, blue] = lumaShares[matrix];
  const green = 1 - red - blue;
  const gain = model === 'gray' ? 0 : 2 * chromaGain;
  const [redFromV, blueFromU] = [gain * (1 - red), gain * (1 - blue)];
  return [
    [0, redFromV],
    [(-blueFromU * blue) / green, (-redFromV * red) / green],
    [blueFromU, 0],
  ].map(([u, v]) => [lumaGain, u, v, -black * lumaGain - NO_CHROMA * (u + v)]);
}
