import { fromBufferPromise } from 'yauzl';
import { describe, Named, Reference, Unpickler } from './pickle.js';

/** What `torch.save` wrote: the object, and the bytes of its tensors' storages by key. */
export interface Container {
  root: unknown;
  storages: Map<unknown, Buffer>;
}

const ZIP = Buffer.from('504b0304', 'hex');
/** A pickle of PyTorch's magic number. */
const LEGACY = Buffer.from('80028a0a6cfc9c46f9206aa850192e', 'hex');

const ELEMENT_BYTES = new Map(
  Object.entries({
    Double: 8,
    Long: 8,
    Float: 4,
    Int: 4,
    Half: 2,
    BFloat16: 2,
    Short: 2,
    Char: 1,
    Byte: 1,
    Bool: 1,
  }).map(([type, size]) => [`torch.${type}Storage`, size]),
);

export function storageOf(reference: unknown): { type: string; key: string } {
  const id = reference instanceof Reference && Array.isArray(reference.id) ? reference.id : [];
  const [kind, type, key] = id as unknown[];
  if (kind === 'storage' && type instanceof Named && typeof key === 'string') {
    return { type: describe(type), key };
  }
  throw new Error(`it refers to ${describe(kind)} in place of a storage`);
}

/** Tells the two containers apart by their first bytes. */
export async function openContainer(file: Buffer): Promise<Container> {
  const begins = (magic: Buffer): boolean => file.subarray(0, magic.length).equals(magic);
  if (begins(ZIP)) return openZip(file);
  if (begins(LEGACY)) return openLegacy(file);
  throw new Error('it was not written by torch.save');
}

function openLegacy(file: Buffer): Container {
  const reader = new Unpickler(file, LEGACY.length);
  const [, system, root, keys] = Array.from({ length: 4 }, () => reader.next());
  if (!(system instanceof Map && Array.isArray(keys))) throw new Error('its header is damaged');
  if (!system.get('little_endian')) throw new Error('it is big-endian');
  const types = new Map(reader.references.map(storageOf).map(({ key, type }) => [key, type]));
  const storages = new Map<unknown, Buffer>();
  for (const key of keys) {
    const size = ELEMENT_BYTES.get(types.get(key) ?? '');
    if (!size) throw new Error(`it has a storage of ${describe(types.get(key))}`);
    storages.set(key, reader.take(size * Number(reader.take(8).readBigUInt64LE())));
  }
  return { root, storages };
}

async function openZip(file: Buffer): Promise<Container> {
  const zip = await fromBufferPromise(file);
  const entries = new Map<string, Buffer>();
  for await (const entry of zip.eachEntry()) {
    const name = describe(entry.fileName.replace(/^[^/]*\//, ''));
    if (entry.compressionMethod !== 0) {
      throw new Error(`its ${name} is compressed, which torch.save never does: unpack it first`);
    }
    const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
    entries.set(name, file.subarray(fileDataStart, fileDataStart + entry.uncompressedSize));
  }
  const pickle = entries.get('data.pkl');
  if (!pickle) throw new Error('it is a zip file without a data.pkl');
  if (entries.get('byteorder')?.toString() === 'big') throw new Error('it is big-endian');
  const storages = [...entries].filter(([name]) => name.startsWith('data/'));
  return {
    root: new Unpickler(pickle).next(),
    storages: new Map(storages.map(([name, bytes]) => [name.slice('data/'.length), bytes])),
  };
}
