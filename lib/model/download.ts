import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import pRetry, { AbortError } from 'p-retry';
import { LARGEST_MODEL } from './file.js';

const STALL_MS = 120_000;
/** After 0.5, 1 and 2 seconds. */
const RETRIES = { retries: 3, minTimeout: 500 };
/** Answers that may be different a moment later, besides those from 500 up. */
const PASSING_STATUSES = [408, 429];

type OnBytes = (done: number, total?: number) => void;

async function attempt(url: string, path: string, onBytes: OnBytes): Promise<void> {
  const abort = new AbortController();
  const stall = setTimeout(() => abort.abort(new Error('the server stopped sending')), STALL_MS);
  try {
    const { ok, status, headers, body } = await fetch(url, { signal: abort.signal });
    if (!ok || !body) {
      const answer = new Error(`the server answered ${status}`);
      throw status >= 500 || PASSING_STATUSES.includes(status) ? answer : new AbortError(answer);
    }
    const total = Number(headers.get('content-length')) || undefined;
    async function* counted(chunks: AsyncIterable<Uint8Array>) {
      let done = 0;
      for await (const chunk of chunks) {
        stall.refresh();
        done += chunk.length;
        if (Math.max(done, total ?? 0) > LARGEST_MODEL)
          throw new AbortError('it is larger than 1 GiB');
        onBytes(done, total);
        yield chunk;
      }
    }
    await pipeline(counted(body), createWriteStream(path));
  } finally {
    clearTimeout(stall);
    abort.abort();
  }
}

/** Streams a URL into a file, and starts again if the network or the server falters. */
export function download(url: string, path: string, onBytes: OnBytes): Promise<void> {
  return pRetry(() => attempt(url, path, onBytes), RETRIES);
}
