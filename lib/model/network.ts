import type { Binding, GraphSource, Program, Runtime, Tensor } from '../runtime/index.js';
import { countOf } from '../graph/index.js';
import { KestrelError } from '../support/errors.js';
import type { OnProgress } from '../support/progress.js';
import type { ModelConfig } from './config.js';
import { invalidModel, type ReadModelFile } from './file.js';
import {
  buildGraphs,
  buildTileGraph,
  type FeatureForm,
  type GraphName,
  type Precision,
} from './graphs/index.js';
import { headsOf, type Head } from './graphs/detector.js';
import type { TileShape } from './graphs/tile.js';
import { loadWeights } from './hub.js';
import type { Likelihood } from './likelihood.js';
import { FALLBACKS } from './fallbacks.js';
import { Weights } from './weights.js';

type SharedGraph = Exclude<GraphName, 'learn'>;

/** A graph that has tensors of its own. */
interface BoundGraph {
  tensors: Record<string, Tensor>;
  binding: Binding;
}

function formFor(
  runtime: Runtime,
  { ranges, path }: ReadModelFile,
  asked?: Precision,
): FeatureForm {
  const gpu = runtime.backend === 'tensorrt';
  const precision = asked ?? (gpu ? 'fp16' : ranges ? 'int8' : 'fp32');
  if (precision === 'fp16' && !gpu) throw new RangeError('precision fp16 needs TensorRT');
  if (precision !== 'int8') return { precision };
  if (ranges) return { precision, ranges, form: runtime.int8Form };
  const advice = 'run `kestrel model calibrate` on it';
  throw new KestrelError('MODEL_INVALID', `${path} has no INT8 scales: ${advice}`);
}

/** It loads the backbone again, so that an engine which never detects does not hold it. */
function tileBuilder(model: ReadModelFile, form: FeatureForm) {
  return async (shape: TileShape): Promise<GraphSource> => {
    const own = shape.head === 'proposer';
    const weights = own ? new Weights(model.tensors) : await loadWeights(model);
    return buildTileGraph(model.config, weights, form, shape).catch((error: unknown) => {
      throw invalidModel(model.path, error);
    });
  };
}

/**
 * A model compiled for one runtime. All targets share its tensors, so they take turns; only `learn`
 * runs on tensors of a target's own.
 */
export class Network {
  /** The shared tensors, by the names that the graphs give them. */
  readonly tensors: Record<string, Tensor> = {};
  readonly run = {} as Record<SharedGraph, { op: 'run'; binding: Binding }>;
  /** The model's own or, until one is fitted, the one for what its box head can observe. */
  readonly likelihood: Likelihood;
  /** The dense head's `describe` for fewer boxes. It shares only the maps. */
  describeFew?: BoundGraph;
  readonly #tiles = new Map<string, Promise<BoundGraph>>();

  private constructor(
    readonly runtime: Runtime,
    readonly config: ModelConfig,
    readonly fingerprint: string,
    readonly ancestors: readonly string[],
    readonly precision: Precision,
    readonly learn: Program,
    readonly heads: readonly Head[],
    private readonly buildTile: (shape: TileShape) => Promise<GraphSource>,
  ) {
    this.likelihood = config.likelihood ?? FALLBACKS[config.box];
  }

  static async load(
    runtime: Runtime,
    model: ReadModelFile,
    options: { precision?: Precision; onProgress?: OnProgress },
  ): Promise<Network> {
    const form = formFor(runtime, model, options.precision);
    return Network.compile(runtime, model, await loadWeights(model, options), form);
  }

  static async compile(
    runtime: Runtime,
    model: ReadModelFile,
    weights: Weights,
    form: FeatureForm,
  ): Promise<Network> {
    let graphs;
    try {
      graphs = buildGraphs(model.config, weights, form);
    } catch (error) {
      throw invalidModel(model.path, error);
    }
    // The small graphs are compiled on the engine's thread while this one builds the large one.
    const compiled = await Promise.all(
      Object.entries(graphs).map(async ([name, built]) => {
        const source = await built;
        return [name, { source, program: await runtime.compile(source) }] as const;
      }),
    );
    const { learn, describeFew, ...shared } = Object.fromEntries(compiled);
    const { config, fingerprint, ancestors = [] } = model;
    const network = new Network(
      runtime,
      config,
      fingerprint,
      ancestors,
      form.precision,
      learn.program,
      headsOf(weights),
      tileBuilder(model, form),
    );
    for (const [name, graph] of Object.entries(shared)) {
      network.run[name as SharedGraph] = {
        op: 'run',
        binding: network.#bind(graph, network.tensors),
      };
    }
    if (describeFew) {
      const { fine, shallow, whitened } = network.tensors;
      const tensors: Record<string, Tensor> = { fine, shallow, whitened };
      network.describeFew = { tensors, binding: network.#bind(describeFew, tensors) };
    }
    return network;
  }

  /** A graph that detects in a tile of a frame, with tensors of its own. It is compiled on first use. */
  async tile(shape: TileShape): Promise<BoundGraph> {
    if (!this.heads.includes(shape.head))
      throw new KestrelError('MODEL_INVALID', `this model has no ${shape.head}`);
    const key = `${shape.head}${shape.side}`;
    let tile = this.#tiles.get(key);
    if (!tile) {
      tile = this.buildTile(shape).then(async (source) => {
        const tensors = {};
        const program = await this.runtime.compile(source);
        return { tensors, binding: this.#bind({ source, program }, tensors) };
      });
      this.#tiles.set(key, tile);
      tile.catch(() => this.#tiles.delete(key));
    }
    return tile;
  }

  #bind(
    { source, program }: { source: GraphSource; program: Program },
    shared: Record<string, Tensor>,
  ): Binding {
    const tensors = Object.entries({ ...source.inputs, ...source.outputs }).map(([name, shape]) => [
      name,
      (shared[name] ??= this.runtime.createTensor(countOf(shape))),
    ]);
    return program.bind(Object.fromEntries(tensors), { repeated: true });
  }
}
