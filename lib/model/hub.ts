import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { KestrelError, messageOf } from '../support/errors.js';
import { kestrelHome, writeAtomically } from '../support/files.js';
import type { OnProgress } from '../support/progress.js';
import type { BackboneSource } from './config.js';
import { LARGEST_MODEL, sha256, type ModelFile } from './file.js';
import { parseSafetensors, serialiseSafetensors, type StoredTensor } from './safetensors.js';
import { Weights } from './weights.js';

export interface FetchOptions {
  /** A folder that holds the public file, to be read in place of the hub. */
  from?: string;
  onProgress?: OnProgress;
}

const USED_LAYERS = /^(conv1|bn1|layer[123])\./;
/** A cached backbone is a safetensors file followed by that file's SHA-256 in hexadecimal. */
const DIGEST_LENGTH = 64;
const STALL_MS = 120_000;

export function cachePathOf(source: BackboneSource): string {
  return join(kestrelHome(), 'backbones', `${source.sha256}.bin`);
}

/** All of a model's weights, with the public backbone that it names, which is fetched if need be. */
export async function loadWeights(model: ModelFile, options: FetchOptions = {}): Promise<Weights> {
  const { source } = model.config.backbone;
  const backbone = source && ((await cachedBackbone(source)) ?? (await pull(source, options)));
  return new Weights(new Map([...(backbone ?? []), ...model.tensors]));
}

/** Nothing when the cache is absent, damaged or another backbone's. */
export async function cachedBackbone(
  source: BackboneSource,
): Promise<Map<string, StoredTensor> | undefined> {
  const file = await readFile(cachePathOf(source)).catch(() => Buffer.alloc(0));
  const body = file.subarray(0, -DIGEST_LENGTH);
  if (sha256(body) !== file.subarray(-DIGEST_LENGTH).toString()) return undefined;
  const { tensors, metadata } = parseSafetensors(body);
  return metadata.sha256 === source.sha256 ? tensors : undefined;
}

async function pull(
  source: BackboneSource,
  { from, onProgress }: FetchOptions,
): Promise<Map<string, StoredTensor>> {
  const { repository, revision, file, prefix } = source;
  const hub = (process.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '');
  const failure =
    (what: string, advice: string) =>
    (cause: unknown): never => {
      const reason = messageOf((cause as Error).cause ?? cause).replace(/\/\/[^/]*@/g, '//');
      throw new KestrelError('MODEL_MISSING', `cannot ${what}: ${reason}. ${advice}`, { cause });
    };

  const url = `${hub}/${repository}/resolve/${revision}/${file}`;
  const bytes = await (from ? readFile(join(from, file)) : download(url, repository, onProgress))
    .then((received) => {
      if (sha256(received) === source.sha256) return received;
      throw new Error(`${file} does not have the expected SHA-256, ${source.sha256}`);
    })
    .catch(
      failure(
        `fetch the backbone ${repository}`,
        'Run `kestrel model pull` with a network, name a mirror in HF_ENDPOINT, ' +
          `or give \`kestrel model pull --from\` a folder that holds its ${file}.`,
      ),
    );

  const tensors = new Map<string, StoredTensor>();
  for (const [name, tensor] of parseSafetensors(bytes).tensors) {
    const own = name.slice(prefix.length);
    if (name.startsWith(prefix) && USED_LAYERS.test(own)) {
      tensors.set(`feature_extractor.${own}`, tensor);
    }
  }
  const body = serialiseSafetensors({ tensors, metadata: { sha256: source.sha256 } });
  await writeAtomically(cachePathOf(source), [body, sha256(body)]).catch(
    failure(`keep the backbone in ${kestrelHome()}`, 'Set KESTREL_HOME to a writable folder.'),
  );
  return parseSafetensors(body).tensors;
}

async function download(url: string, name: string, onProgress?: OnProgress): Promise<Buffer> {
  const abort = new AbortController();
  const stall = setTimeout(() => abort.abort(new Error('the server stopped sending')), STALL_MS);
  try {
    const response = await fetch(url, { signal: abort.signal });
    if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
    const total = Number(response.headers.get('content-length')) || undefined;
    const chunks: Uint8Array[] = [];
    let done = 0;
    for await (const chunk of response.body) {
      stall.refresh();
      chunks.push(chunk);
      done += chunk.length;
      if (Math.max(done, total ?? 0) > LARGEST_MODEL) throw new Error('it is larger than 1 GiB');
      onProgress?.({ task: `Fetching ${name}`, done, total });
    }
    return Buffer.concat(chunks);
  } finally {
    clearTimeout(stall);
    abort.abort();
  }
}
