import sharp from 'sharp';
import type { PlainFrame } from '../lib/runtime/index.js';

export async function readPicture(path: string): Promise<PlainFrame> {
  const picture = sharp(path).removeAlpha().toColourspace('srgb').raw();
  const { data, info } = await picture.toBuffer({ resolveWithObject: true });
  return { data, width: info.width, height: info.height, format: 'rgb' };
}
