import { Arithmetic, countOf, Graph, type Shape, type Value } from '../graph/index.js';
import type { ModelConfig } from './config.js';
import type { ModelFile } from './file.js';
import { featuresGraph } from './graphs/features.js';
import { Module } from './graphs/module.js';
import { imagePyramid, residualFusion } from './graphs/pyramid.js';
import { resnet } from './graphs/resnet.js';
import type { StoredTensor } from './safetensors.js';
import { Weights } from './weights.js';

export interface Cost {
  name: string;
  parameters: number;
  /** In one pass over one patch. The small graphs that follow the features are not counted. */
  multiplyAdds: number;
}

type Backbone = { block: ModelConfig['backbone']['block']; blocks: readonly number[] };

/** Zeros in the shapes of a network's weights, so that it can be measured without its file. */
class Blanks extends Map<string, StoredTensor> {
  blank(name: string, shape: Shape): void {
    this.set(name, { shape, data: new Float32Array(countOf(shape)) });
  }

  /** A convolution with a batch norm of that name, or else with a bias. */
  conv(name: string, inputs: number, outputs: number, size: number, norm?: string): void {
    this.blank(`${name}.weight`, [outputs, inputs, size, size]);
    const vectors = norm ? ['weight', 'bias', 'running_mean', 'running_var'] : ['bias'];
    for (const vector of vectors) this.blank(`${norm ?? name}.${vector}`, [outputs]);
  }

  unit(name: string, inputs: number, outputs: number, size: number): void {
    this.conv(`${name}.0`, inputs, outputs, size, `${name}.1`);
  }

  /** torchvision's ResNet. */
  resnet({ block, blocks }: Backbone): this {
    this.conv('feature_extractor.conv1', 3, 64, 7, 'feature_extractor.bn1');
    let channels = 64;
    for (const [stage, count] of blocks.entries()) {
      const width = 64 << stage;
      const convs =
        block === 'basic'
          ? [
              [width, 3],
              [width, 3],
            ]
          : [
              [width, 1],
              [width, 3],
              [4 * width, 1],
            ];
      for (let i = 0; i < count; i++) {
        const [name, inputs] = [`feature_extractor.layer${stage + 1}.${i}`, channels];
        for (const [j, [outputs, size]] of convs.entries()) {
          this.conv(`${name}.conv${j + 1}`, channels, outputs, size, `${name}.bn${j + 1}`);
          channels = outputs;
        }
        if (inputs !== channels) this.unit(`${name}.downsample`, inputs, channels, 1);
      }
    }
    return this;
  }

  /** The pyramid of the paper's recipe, on a ResNet-50. */
  pyramid(): this {
    const [narrow, wide] = [64, 512];
    this.unit('pyramid.shallow.stem', 3, narrow, 7);
    this.unit('pyramid.shallow.reduce', narrow, narrow, 1);
    this.unit('pyramid.shallow.mix', narrow, narrow, 3);
    this.unit('pyramid.shallow.expand', narrow, wide, 1);
    this.unit('pyramid.shallow.shortcut', narrow, wide, 1);
    for (const [stage, channels] of [
      [2, 512],
      [3, 1024],
    ]) {
      this.conv(`pyramid.lateral${stage}`, channels, wide, 1);
      this.conv(`pyramid.restore${stage}`, wide, channels, 1);
    }
    return this;
  }
}

function layerOf(name: string): string {
  const [module, part] = name.split('.');
  if (module === 'feature_extractor') return `backbone.${part.startsWith('layer') ? part : 'stem'}`;
  return module === 'classifier' ? `${module}.${part}` : module;
}

/** Charges each marked tensor's layer with the multiply-adds since the previous mark. */
class Meter extends Arithmetic {
  readonly #layers = new Map<string, Cost>();
  #charged = 0;

  override activation(name: string, x: Value): Value {
    const added = x.graph.multiplyAdds - this.#charged;
    if (added > 0) this.#layer(name).multiplyAdds += added;
    this.#charged += added;
    return x;
  }

  override result(name: string, x: Value): Value {
    return this.activation(name, x);
  }

  /** Batch norms' running statistics are not parameters. */
  costs(tensors: Map<string, StoredTensor>): Cost[] {
    for (const [name, { data }] of tensors) {
      if (!name.includes('.running_')) this.#layer(name).parameters += data.length;
    }
    return [...this.#layers.values()];
  }

  #layer(tensor: string): Cost {
    const name = layerOf(tensor);
    const cost = this.#layers.get(name) ?? { name, parameters: 0, multiplyAdds: 0 };
    this.#layers.set(name, cost);
    return cost;
  }
}

export function totalOf(name: string, costs: Cost[]): Cost {
  const sum = (key: Exclude<keyof Cost, 'name'>) =>
    costs.reduce((total, cost) => total + cost[key], 0);
  return { name, parameters: sum('parameters'), multiplyAdds: sum('multiplyAdds') };
}

/** The cost of each of a model's layers. A public backbone is not fetched. */
export function layerCosts({ config, tensors: own }: ModelFile): Cost[] {
  const backbone = config.backbone.source ? new Blanks().resnet(config.backbone) : [];
  const tensors = new Map([...backbone, ...own]);
  const meter = new Meter();
  featuresGraph(config, new Weights(tensors), meter);
  return meter.costs(tensors);
}

/** The paper's table: the whole of ResNet-50 at 224×224, without and with the pyramid. */
export function paperCosts(): Cost[] {
  const backbone = { block: 'bottleneck', blocks: [3, 4, 6, 3] } as const;
  const tensors = new Blanks().resnet(backbone).pyramid();
  tensors.conv('fc', 2048, 1000, 1);
  const meter = new Meter();
  const net = new Module(new Weights(tensors), meter);
  const image = new Graph('paper').input('image', [1, 3, 224, 224]);
  const stages = resnet(net.within('feature_extractor'), backbone, image);
  net.result('fc', net.conv(stages[3].pool('AveragePool', 7), net.weights.kernel('fc')));
  const pyramid = net.within('pyramid');
  residualFusion(pyramid, stages, imagePyramid(pyramid, image));
  const costs = meter.costs(tensors);
  return [
    totalOf(
      'ResNet-50',
      costs.filter(({ name }) => name !== 'pyramid'),
    ),
    totalOf('With the pyramid', costs),
  ];
}
