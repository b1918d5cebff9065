// Writes the graphs that TensorRT is given for some models or checkpoints: `FOLDER MODEL...`.
import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { importCheckpoint } from '../../lib/model/checkpoint/index.js';
import { sha256 } from '../../lib/model/file.js';
import { headsOf } from '../../lib/model/graphs/detector.js';
import { buildGraphs, buildTileGraph, type FeatureForm } from '../../lib/model/graphs/index.js';
import { loadWeights, readModelFile } from '../../lib/model/index.js';
import { tileShapes } from '../../lib/tracker/tile-shapes.js';

const [folder, ...paths] = process.argv.slice(2);
const written = new Set<string>();
for (const path of paths) {
  const model = await (path.endsWith('.pth') ? importCheckpoint(path) : readModelFile(path));
  const weights = await loadWeights(model);
  // FP16 is the FP32 graph with a flag of the builder's.
  const forms: FeatureForm[] = [{ precision: 'fp32' }];
  if (model.ranges) forms.push({ precision: 'int8', form: 'signed', ranges: model.ranges });
  for (const form of forms) {
    const tiles = tileShapes({ ...model, heads: headsOf(weights) }).map((shape) =>
      buildTileGraph(model.config, weights, form, shape),
    );
    for (const source of [...Object.values(buildGraphs(model.config, weights, form)), ...tiles]) {
      const { name, onnx, precision } = await source;
      if (written.has(sha256(onnx))) continue;
      written.add(sha256(onnx));
      await writeFile(join(folder, `${basename(path)}-${name}-${precision}.onnx`), onnx);
    }
  }
}
