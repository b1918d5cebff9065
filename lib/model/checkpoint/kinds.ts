import { z } from 'zod';
import { configSchema, type ModelConfig, type OptimizerConfig } from '../config.js';
import { Call, describe } from './pickle.js';
import { SETTINGS, type SettingsName } from './settings.js';

const RESNET_18 = { backbone: { block: 'basic', blocks: [2, 2, 2] }, classifier: 'block' } as const;
const RESNET_50 = {
  backbone: { block: 'bottleneck', blocks: [3, 4, 6] },
  classifier: 'conv',
} as const;

interface Kind {
  network: typeof RESNET_18 | typeof RESNET_50;
  optimizer: OptimizerConfig['kind'];
  /** The settings that suit it, the usual ones first. */
  settings: SettingsName[];
}

/** By the name of the function that made the network. */
const KINDS = new Map<unknown, Kind>([
  ['dimpnet18', { network: RESNET_18, optimizer: 'dimp', settings: ['dimp', 'vot2018'] }],
  [
    'dimpnet50',
    { network: RESNET_50, optimizer: 'dimp', settings: ['dimp', 'vot2018', 'superdimp'] },
  ],
  ['klcedimpnet18', { network: RESNET_18, optimizer: 'prdimp', settings: ['prdimp18'] }],
  ['klcedimpnet50', { network: RESNET_50, optimizer: 'prdimp', settings: ['prdimp50'] }],
]);

/** The constructor's keyword arguments, some of which are recorded nowhere else. */
class Keywords {
  constructor(private readonly given: Map<unknown, unknown>) {}

  /** `absent` is the constructor's own default. */
  get<T>(name: string, schema: z.ZodType<T>, absent: T): T {
    const value = this.given.get(name) ?? absent;
    const result = schema.safeParse(value);
    if (!result.success) throw new Error(`${name} = ${describe(value)} is not supported`);
    return result.data;
  }

  require(name: string, only: string | number | boolean, absent = only): void {
    this.get(name, z.literal(only), absent);
  }
}

function optimizerOf(kind: Kind['optimizer'], keywords: Keywords): OptimizerConfig {
  const [positive, size, share] = [
    z.number().positive(),
    z.number().min(0),
    z.number().min(0).max(1),
  ];
  if (kind === 'dimp') {
    keywords.require('score_act', 'relu');
    keywords.require('target_mask_act', 'sigmoid');
    return { kind, binWidth: keywords.get('bin_displacement', positive, 1) };
  }
  return {
    kind,
    sigma: keywords.get('gauss_sigma', positive, 1),
    damping: keywords.get('alpha_eps', size, 0),
    leastRegulariser: keywords.get('optim_min_reg', size, 0.001),
    normaliseLabel: keywords.get('normalize_label', z.boolean(), false),
    labelThreshold: keywords.get('label_threshold', z.number(), 0),
    labelShrink: keywords.get('label_shrink', share, 0),
    uniformWeight: keywords.get('init_uni_weight', share, 0),
    extraLogit: keywords.get('softmax_reg', z.number().optional(), undefined),
  };
}

export interface Identity {
  config: ModelConfig;
  settings: SettingsName;
  /** All the settings that suit this network. */
  choices: SettingsName[];
}

/** What a checkpoint's `constructor` says of its network. `asked` counts only if it suits. */
export function identify(constructor: unknown, asked?: SettingsName): Identity {
  if (!(constructor instanceof Call && constructor.state instanceof Map)) {
    throw new Error('it is not a DiMP checkpoint, which records the constructor of its network');
  }
  const fields: Map<unknown, unknown> = constructor.state;
  const [name, args, kwds] = ['fun_name', 'args', 'kwds'].map((key) => fields.get(key));
  const kind = KINDS.get(name);
  if (!kind)
    throw new Error(
      `it is not a DiMP checkpoint: its network is ${describe(name)}, not one of ${[...KINDS.keys()].join(', ')}`,
    );
  if (!(kwds instanceof Map) || (Array.isArray(args) && args.length > 0)) {
    throw new Error('its constructor was not given its arguments by name');
  }

  const keywords = new Keywords(kwds);
  keywords.require('filter_size', 4, 1);
  keywords.require('feat_stride', 16);
  keywords.require('clf_feat_norm', true);
  keywords.require('final_conv', true);
  keywords.require('init_filter_norm', false);
  keywords.require('clf_feat_blocks', kind.network === RESNET_18 ? 1 : 0);

  // SuperDiMP has DiMP-50's network, but was trained with some of its backbone frozen.
  const frozen = kwds.get('frozen_backbone_layers');
  const hint = Array.isArray(frozen) && frozen.length > 0 ? 'superdimp' : undefined;
  const choices = kind.settings;
  const settings = choices.find((choice) => choice === (asked ?? hint)) ?? choices[0];
  const config = configSchema.parse({
    ...kind.network,
    fusion: 'none',
    imagePyramid: false,
    optimizer: optimizerOf(kind.optimizer, keywords),
    box: 'iou',
    tracker: SETTINGS[settings],
  });
  return { config, settings, choices };
}
