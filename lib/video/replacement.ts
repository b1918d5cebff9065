import { randomUUID } from 'node:crypto';
import { access, constants, mkdir, realpath, stat, writeFile } from 'node:fs/promises';
import { dirname, extname, join, resolve } from 'node:path';
import type { ToolOptions } from './tool.js';

/** A shell does the renaming, so it happens even if this process has been killed. */
const SCRIPT = `"$@" && mv -fT -- "$PARTIAL" "$FINAL" && exit
status=$?
rm -f -- "$PARTIAL"
exit $status`;

/** A file for a program to write, which takes the place of `path` only if the program succeeds. */
export async function prepareReplacement(
  path: string,
): Promise<{ partial: string; wrapper: ToolOptions['wrapper'] }> {
  await mkdir(dirname(path), { recursive: true });
  const old = await stat(path).catch(() => undefined);
  if (old && !old.isFile()) throw new Error('it is not an ordinary file');
  if (old) await access(path, constants.W_OK);
  const final = old ? await realpath(path) : resolve(path);
  const partial = join(dirname(final), `.kestrel-${randomUUID()}${extname(path)}`);
  await writeFile(partial, '', { mode: old?.mode });
  return { partial, wrapper: { script: SCRIPT, variables: { PARTIAL: partial, FINAL: final } } };
}
