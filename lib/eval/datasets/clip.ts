import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { invalid, namesIn } from '../files.js';
import type { Footage } from '../sequence.js';
import { imagesIn } from './layout.js';

export const VIDEO = /\.(mp4|mkv|mov|avi|webm|m4v)$/i;

/** A clip's video or images. With both, the images are taken if there are `frames` of them. */
export async function findFootage(folder: string, frames?: number): Promise<Footage> {
  const videos = (await namesIn(folder)).filter((name) => VIDEO.test(name));
  const subfolder = ['img', 'img1', 'color'].map((name) => join(folder, name)).find(existsSync);
  const images = await imagesIn(subfolder ?? folder);
  if (videos.length > 0 && images.length !== frames) {
    const video =
      videos.length === 1 ? videos[0] : videos.find((name) => name.startsWith('video.'));
    if (video) return join(folder, video);
    throw invalid(folder, 'holds several videos; name the annotated one video.mp4');
  }
  if (images.length === 0) throw invalid(folder, 'holds neither a video nor images');
  return images;
}
