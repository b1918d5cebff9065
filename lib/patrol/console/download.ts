import { createReadStream, type ReadStream } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { ZipFile } from 'yazl';

/** A file from the disk, up to `bytes` if it may be growing, or an object to write as JSON. */
export type Download = { name: string } & ({ path: string; bytes?: number } | { json: unknown });

/** Streams a ZIP, with one file open at a time. A file that cannot be read fails the download. */
export async function replyWithZip(
  response: ServerResponse,
  name: string,
  files: Download[],
): Promise<void> {
  const zip = new ZipFile();
  const fail = (error: Error) => response.destroy(error);
  let reading: ReadStream | undefined;
  zip.on('error', fail);
  for (const file of files) {
    const inside = `${name}/${file.name}`;
    if ('json' in file) {
      zip.addBuffer(Buffer.from(JSON.stringify(file.json, null, 2)), inside, { compress: false });
      continue;
    }
    zip.addReadStreamLazy(inside, { compress: false }, (give) => {
      if (response.destroyed) return;
      reading = createReadStream(file.path, { end: (file.bytes ?? Infinity) - 1 }).on(
        'error',
        fail,
      );
      give(null, reading);
    });
  }
  zip.end();
  response.writeHead(200, {
    'content-type': 'application/zip',
    'content-disposition': `attachment; filename="${name}.zip"`,
  });
  await pipeline(zip.outputStream, response).finally(() => reading?.destroy());
}
