// Puts ONNX Runtime's library, from the onnxruntime-node package, beside an addon.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

// The loader takes two libraries of one SONAME for the same, so under its own name ours would be
// handed to an application's onnxruntime-node of another version. Equal lengths keep the file valid.
const publicName = 'libonnxruntime.so.1';
const privateName = 'libkestrel_ort.so.1';

export function placeOnnxRuntime(arch, folder) {
  const root = dirname(createRequire(import.meta.url).resolve('onnxruntime-node/package.json'));
  const library = readFileSync(join(root, 'bin/napi-v6/linux', arch, publicName));
  const at = library.indexOf(`\0${publicName}\0`);
  if (at < 0) throw new Error(`ONNX Runtime's library does not carry the SONAME ${publicName}`);
  library.write(privateName, at + 1);
  // Renamed into place, because a running process may have the old file mapped.
  const path = join(folder, privateName);
  writeFileSync(`${path}.partial`, library);
  renameSync(`${path}.partial`, path);
}
