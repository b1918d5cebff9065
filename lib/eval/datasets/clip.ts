import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { invalid, namesIn } from '../files.js';
import type { Footage } from '../sequence.js';
import { imagesIn } from './layout.js';

export const VIDEO =
  /\.(mp4|m4v|mkv|mov|avi|webm|ts|m2?ts|mpe?g|wmv|flv|3gp|mxf|ogv|y4m|mjpe?g|h?26[45]|hevc)$/i;
const PREFERRED = /^video\.\w+$/i;
/** What the manual's examples call the output of `--render`. */
const RENDERING = /^tracked\./i;

/** A folder's videos and its images, which may be in a subfolder of their own. */
export async function mediaIn(folder: string) {
  const videos = (await namesIn(folder)).filter((name) => VIDEO.test(name));
  const subfolder = ['img', 'img1', 'color'].map((name) => join(folder, name)).find(existsSync);
  return { videos, subfolder, images: await imagesIn(subfolder ?? folder) };
}

/** The footage that a clip's annotation describes. Where that is in doubt, it is an error. */
export async function findFootage(folder: string, frames = Infinity): Promise<Footage> {
  const { videos, subfolder, images } = await mediaIn(folder);
  if (images.length === frames) return images;
  const preferred = videos.filter((name) => PREFERRED.test(name));
  if (preferred.length === 1) return join(folder, preferred[0]);

  const originals = videos.filter((name) => !RENDERING.test(name));
  if (originals.length === 0 && images.length > 0) return images;
  // A few loose images beside a video are stills of it.
  const rival = images.length > (subfolder ? 0 : frames / 2);
  if (originals.length === 1 && !rival) return join(folder, originals[0]);

  if (videos.length === 0) throw invalid(folder, 'holds neither a video nor images');
  const found = [...videos, ...(rival ? [`${images.length} images`] : [])].join(', ');
  const doubt =
    originals.length === 0 ? 'which is named like a rendering' : 'so the footage is in doubt';
  throw invalid(
    folder,
    `holds ${found}, ${doubt}; name the annotated video "video", as in ${basename(folder)}/video.mp4`,
  );
}
