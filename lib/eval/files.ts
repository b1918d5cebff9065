import { existsSync } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import type { z } from 'zod';
import { KestrelError, messageOf } from '../support/errors.js';
import { validate } from '../support/validate.js';

/** LaSOT's longest annotation is 0.2 MB. */
const MAX_BYTES = 64 * 2 ** 20;

const naturalOrder = new Intl.Collator('en', { numeric: true }).compare;

export function invalid(path: string, fault: string): KestrelError {
  return new KestrelError('DATA_INVALID', `${path}: ${fault}`);
}

/** A file's text, without its byte-order mark. */
export async function readText(path: string, maxBytes = MAX_BYTES): Promise<string> {
  const found = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw invalid(path, error.code === 'ENOENT' ? 'no such file' : error.message);
  });
  if (!found.isFile()) throw invalid(path, 'not a file');
  if (found.size > maxBytes) {
    throw new KestrelError('LIMIT', `${path}: larger than ${maxBytes / 2 ** 20} MB`);
  }
  const text = new TextDecoder().decode(await readFile(path));
  if (text.includes('\0'))
    throw invalid(path, 'not UTF-8 text, but UTF-16 or binary; save it as UTF-8');
  return text;
}

export async function readJson<T>(
  path: string,
  schema: z.ZodType<T>,
  maxBytes?: number,
): Promise<T> {
  const text = await readText(path, maxBytes);
  try {
    return validate('content', schema, JSON.parse(text));
  } catch (error) {
    throw invalid(path, messageOf(error));
  }
}

/** The number after `key=` or `key:` in a settings file, if there is such a file and line. */
export async function readIniNumber(path: string, key: string): Promise<number | undefined> {
  if (!existsSync(path)) return undefined;
  const found = new RegExp(`^\\s*${key}\\s*[=:]\\s*(\\d+(?:[.,]\\d+)?)`, 'im').exec(
    await readText(path),
  );
  return found ? Number(found[1].replace(',', '.')) : undefined;
}

/** The names in a folder in natural order, hidden ones left out; none if it is not a folder. */
export async function namesIn(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return [];
    throw invalid(folder, error.message);
  });
  return names.filter((name) => !name.startsWith('.')).sort(naturalOrder);
}
