import type { Value } from '../../graph/index.js';
import type { Module } from './module.js';

/** The shallow network's maps of the half-size and quarter-size images, at strides 8 and 16. */
export type Levels = readonly [half: Value, quarter: Value];

export function shallow(net: Module, image: Value): Value {
  const stem = net.rectified('stem', net.activation('image', image), { stride: 2 });
  const x = net.arithmetic.rearrange(stem, (y) => y.pool('MaxPool', 2));
  const branch = net.unit('expand', net.rectified('mix', net.rectified('reduce', x)));
  const skip = net.activation('shortcut', net.unit('shortcut', x));
  return net.activation('out', net.result('expand', branch).add(skip).relu());
}

/** `image` is the normalised patch in float. */
export function imagePyramid(pyramid: Module, image: Value): Levels {
  const half = image.pool('AveragePool', 2);
  return [
    shallow(pyramid.within('shallow', '@half'), half),
    shallow(pyramid.within('shallow', '@quarter'), half.pool('AveragePool', 2)),
  ];
}

function upsample(pyramid: Module, x: Value): Value {
  return pyramid.arithmetic.rearrange(x, (y) => y.upsample());
}

/** One narrow map at stride 8, from all three stages and the pyramid's levels. */
export function lateralFusion(pyramid: Module, stages: Value[], levels?: Levels): Value {
  const [layer1, layer2, layer3] = stages;
  let coarse = pyramid.unit('context', pyramid.rectified('lateral3', layer3));
  if (levels) coarse = pyramid.result('context', coarse).add(levels[1]);
  const fine = pyramid.sum('fine', [
    pyramid.result('lateral1', pyramid.unit('lateral1', layer1, { stride: 2 })),
    pyramid.activation('lateral2', pyramid.unit('lateral2', layer2)),
    upsample(pyramid, pyramid.activation('coarse', coarse)),
    ...(levels ? [levels[0]] : []),
  ]);
  return pyramid.activation('fused', fine.relu());
}

/**
 * The paper's form. `layer2` and `layer3` are each brought to the pyramid's width, added to its
 * top-down maps, and brought back as a residual.
 */
export function residualFusion(pyramid: Module, stages: Value[], levels?: Levels): Value[] {
  const topDown = levels && [[levels[0], upsample(pyramid, levels[1])], [levels[1]]];
  return stages.slice(1, 3).map((stage, i) => {
    const [into, back] = [`lateral${i + 2}`, `restore${i + 2}`];
    const lateral = pyramid.conv(stage, pyramid.weights.kernel(into));
    const terms = topDown ? [pyramid.result(into, lateral), ...topDown[i]] : [lateral];
    const fused = pyramid.activation(`fused${i + 2}`, pyramid.sum(`${into}.sum`, terms).relu());
    const residual = pyramid.result(back, pyramid.conv(fused, pyramid.weights.kernel(back)));
    return pyramid.activation(`layer${i + 2}`, residual.add(stage));
  });
}
