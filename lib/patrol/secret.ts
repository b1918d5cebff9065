import { readFile } from 'node:fs/promises';
import { messageOf } from '../support/errors.js';

/** A secret's file, without the white space that editors put around it. */
export async function readSecret(path: string, what: string): Promise<string> {
  const text = await readFile(path, 'utf8').catch((error: unknown) => {
    throw new RangeError(`cannot read the ${what}: ${messageOf(error)}`, { cause: error });
  });
  if (text.trim() === '') throw new RangeError(`the ${what} in ${path} is empty`);
  return text.trim();
}
