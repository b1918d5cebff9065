import { fstatSync } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { isatty } from 'node:tty';
import { fileURLToPath } from 'node:url';
import { getSystemErrorMap } from 'node:util';
import { KestrelError, messageOf } from '../support/errors.js';
import { wordsOf } from './gstreamer.js';
import { inOrder } from './image-order.js';
import { redact } from './redact.js';

export interface VideoSource {
  kind: 'file' | 'pipe' | 'camera' | 'url' | 'secretUrl' | 'gstreamer';
  address: string;
  /** For messages, once it has been redacted. */
  name: string;
}

export type Source = VideoSource | { kind: 'images'; paths: readonly string[] };

const IMAGE = /\.(jpe?g|png|bmp|tiff?|webp|p[gp]m)$/i;
const CAMERA = /^\/dev\/(video\d+$|v4l\/)/;
const URL_SCHEME = /^[a-z][a-z\d+.-]*:\/\//i;

export function cannotRead(name: string, reason: string): KestrelError {
  return new KestrelError('VIDEO_FAILED', redact(`Cannot read ${name}: ${reason}`, name));
}

/** A folder's images in natural order, 2 before 10. Hidden and other files are left out. */
export async function listImages(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const names = entries
    .filter(
      (entry) => IMAGE.test(entry.name) && !entry.name.startsWith('.') && !entry.isDirectory(),
    )
    .map(({ name }) => name);
  try {
    return inOrder(names).map((name) => join(folder, name));
  } catch (error) {
    throw cannotRead(folder, messageOf(error));
  }
}

async function identifyPath(path: string): Promise<Source> {
  const found = await stat(path);
  const named = { address: path, name: path };
  if (CAMERA.test(path)) return { kind: 'camera', ...named };
  if (found.isFIFO()) return { kind: 'pipe', ...named };
  if (!found.isDirectory() && !IMAGE.test(path)) return { kind: 'file', ...named };
  const paths = found.isDirectory() ? await listImages(path) : [path];
  if (paths.length === 0) throw new Error('the folder holds no images');
  return { kind: 'images', paths };
}

/** A file that is redirected to us can be read like any other. */
function identifyInput(): Source {
  const name = 'standard input';
  if (isatty(0)) throw cannotRead(name, 'it is a terminal; pipe a video into it');
  return fstatSync(0).isFile()
    ? { kind: 'file', address: `/proc/${process.pid}/fd/0`, name }
    : { kind: 'pipe', address: '-', name };
}

function identifyUrl(kind: 'url' | 'secretUrl', url: string): Source {
  const address = url.replace(URL_SCHEME, (scheme) => scheme.toLowerCase());
  return { kind, address, name: address };
}

function identifyVariable(source: string): Source {
  const url = process.env[source.slice('env:'.length)]?.trim();
  if (!url) throw cannotRead(source, 'that variable is not set');
  if (!URL_SCHEME.test(url) || /^file:|[\r\n]/i.test(url)) {
    throw cannotRead(source, "that variable does not hold a stream's URL");
  }
  return identifyUrl('secretUrl', url);
}

/** Works out what kind of thing the user named. Paths are made absolute. */
export async function identify(source: string | readonly string[]): Promise<Source> {
  if (typeof source !== 'string') return { kind: 'images', paths: source.map((p) => resolve(p)) };
  if (source === '-' || source === '/dev/stdin') return identifyInput();
  if (source.startsWith('env:')) return identifyVariable(source);
  if (source.startsWith('gst:'))
    return { kind: 'gstreamer', address: source.slice(4), name: source };
  const isFileUrl = source.startsWith('file://');
  if (URL_SCHEME.test(source) && !isFileUrl) return identifyUrl('url', source);
  try {
    return await identifyPath(isFileUrl ? fileURLToPath(source) : resolve(source));
  } catch (error) {
    if (error instanceof KestrelError) throw error;
    const { code, errno } = error as NodeJS.ErrnoException;
    // A system error's own message repeats the path, which may be a mistyped URL.
    const reason = errno ? getSystemErrorMap().get(errno)?.[1] : messageOf(error);
    throw cannotRead(
      source,
      code === 'ENOENT' ? 'there is no such file, folder or device' : `${reason}`,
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
