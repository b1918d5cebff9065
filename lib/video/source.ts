import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { fileURLToPath } from 'node:url';
import { KestrelError, messageOf } from '../support/errors.js';
import { wordsOf } from './gstreamer.js';
import { redact } from './redact.js';

export type Source =
  | { kind: 'images'; paths: readonly string[] }
  | { kind: 'file' | 'camera' | 'url' | 'gstreamer'; address: string };

const IMAGE = /\.(jpe?g|png|bmp|tiff?|webp|p[gp]m)$/i;
const CAMERA = /^\/dev\/(video\d+$|v4l\/)/;
const URL_SCHEME = /^[a-z][a-z\d+.-]*:\/\//i;

export function cannotRead(name: string, reason: string): KestrelError {
  return new KestrelError('VIDEO_FAILED', redact(`Cannot read ${name}: ${reason}`, name));
}

/** A folder's images in natural order, 2 before 10. Hidden and other files are left out. */
export async function listImages(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  return entries
    .filter(
      (entry) => IMAGE.test(entry.name) && !entry.name.startsWith('.') && !entry.isDirectory(),
    )
    .map(({ name }) => name)
    .sort()
    .sort(new Intl.Collator('en', { numeric: true }).compare)
    .map((name) => join(folder, name));
}

async function identifyPath(path: string): Promise<Source> {
  const isFolder = (await stat(path)).isDirectory();
  if (CAMERA.test(path)) return { kind: 'camera', address: path };
  if (!isFolder && !IMAGE.test(path)) return { kind: 'file', address: path };
  const paths = isFolder ? await listImages(path) : [path];
  if (paths.length === 0) throw new Error('the folder holds no images');
  return { kind: 'images', paths };
}

/** Works out what kind of thing the user named. Paths are made absolute. */
export async function identify(source: string | readonly string[]): Promise<Source> {
  if (typeof source !== 'string') return { kind: 'images', paths: source.map((p) => resolve(p)) };
  if (source.startsWith('gst:')) return { kind: 'gstreamer', address: source.slice(4) };
  const isFileUrl = source.startsWith('file://');
  if (URL_SCHEME.test(source) && !isFileUrl) {
    return { kind: 'url', address: source.replace(URL_SCHEME, (scheme) => scheme.toLowerCase()) };
  }
  try {
    return await identifyPath(isFileUrl ? fileURLToPath(source) : resolve(source));
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw cannotRead(
      source,
      missing ? 'there is no such file, folder or device' : messageOf(error),
    );
  }
}

/** The files that reading a source may open. In a pipeline, any property's value may be one. */
export function filesOf(source: Source): readonly string[] {
  if (source.kind === 'images') return source.paths;
  if (source.kind !== 'gstreamer') return [source.address];
  return wordsOf(source.address).map((word) => {
    const value = word.slice(word.indexOf('=') + 1);
    return value.startsWith('file:///') ? unescape(value.slice('file://'.length)) : value;
  });
}

/** Fails as `readVideo` would if a path is missing or holds no images, and needs no engine. */
export async function checkSource(source: string): Promise<void> {
  await identify(source);
}
