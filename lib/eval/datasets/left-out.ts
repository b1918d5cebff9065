import { join } from 'node:path';
import { namesIn } from '../files.js';
import { mediaIn } from './clip.js';

/** The folders that hold footage but are not among `clips`, `depth` levels down at most. */
export async function foldersLeftOut(
  root: string,
  clips: Set<string>,
  depth = 2,
): Promise<string[]> {
  if (depth === 0 || clips.has(root)) return [];
  const found: string[] = [];
  for (const folder of (await namesIn(root)).map((name) => join(root, name))) {
    if (clips.has(folder) || (await namesIn(folder)).length === 0) continue;
    const { videos, images } = await mediaIn(folder);
    if (videos.length + images.length > 0) found.push(folder);
    else found.push(...(await foldersLeftOut(folder, clips, depth - 1)));
  }
  return found;
}
