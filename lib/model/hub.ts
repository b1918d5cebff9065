import { randomUUID } from 'node:crypto';
import { access, constants, mkdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readChecksummed, writeChecksummed } from '../support/checksummed.js';
import { KestrelError, messageOf } from '../support/errors.js';
import { kestrelHome } from '../support/files.js';
import type { OnProgress } from '../support/progress.js';
import type { BackboneSource } from './config.js';
import { sha256, type ModelFile } from './file.js';
import { parseSafetensors, serialiseSafetensors, type StoredTensor } from './safetensors.js';
import { Weights } from './weights.js';

export interface FetchOptions {
  /** A folder that holds the public file, to be read in place of the hub. */
  from?: string;
  onProgress?: OnProgress;
}

const USED_LAYERS = /^(conv1|bn1|layer[123])\./;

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
  const body = await readChecksummed(cachePathOf(source));
  if (!body) return undefined;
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

  const unwritable = failure(
    `keep the backbone in ${kestrelHome()}`,
    'Set KESTREL_HOME to a writable folder.',
  );
  await mkdir(kestrelHome(), { recursive: true })
    .then(() => access(kestrelHome(), constants.W_OK))
    .catch(unwritable);

  const url = `${hub}/${repository}/resolve/${revision}/${file}`;
  const bytes = await (from ? readFile(join(from, file)) : fetched(url, repository, onProgress))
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
  await writeChecksummed(cachePathOf(source), body).catch(unwritable);
  return parseSafetensors(body).tensors;
}

/** Downloads into a temporary file beside the cache, since /tmp may be memory. */
async function fetched(url: string, name: string, onProgress?: OnProgress): Promise<Buffer> {
  const { download } = await import('./download.js');
  const path = join(kestrelHome(), `${randomUUID()}.partial`);
  try {
    await download(url, path, (done, total) =>
      onProgress?.({ task: `Fetching ${name}`, done, total }),
    );
    return await readFile(path);
  } finally {
    await rm(path, { force: true });
  }
}
