import type { Value } from '../../graph/index.js';
import type { ModelConfig } from '../config.js';
import type { Module } from './module.js';

type BlockKind = ModelConfig['backbone']['block'];

/** One of torchvision's residual blocks. In a bottleneck the stride is on the 3×3 convolution. */
export function residualBlock(block: Module, kind: BlockKind, x: Value, stride: number): Value {
  const strides = kind === 'bottleneck' ? [1, stride, 1] : [stride, 1];
  const branch = strides.reduce((y, convStride, i) => {
    const name = `conv${i + 1}`;
    const z = block.conv(y, block.weights.kernel(name, `bn${i + 1}`), { stride: convStride });
    return i + 1 < strides.length ? block.activation(name, z.relu()) : block.result(name, z);
  }, x);
  const skip = block.weights.has('downsample.0.weight')
    ? block.activation('downsample', block.unit('downsample', x, { stride }))
    : x;
  return block.activation('out', branch.add(skip).relu());
}

/** The output of each stage, from `layer1` on. `image` is a marked activation. */
export function resnet(
  net: Module,
  { block, blocks }: { block: BlockKind; blocks: readonly number[] },
  image: Value,
): Value[] {
  const stem = net.conv(image, net.weights.kernel('conv1', 'bn1'), { stride: 2 }).relu();
  let x = net.arithmetic.rearrange(net.activation('conv1', stem), (y) =>
    y.pool('MaxPool', 3, 2, 1),
  );
  return blocks.map((count, stage) => {
    for (let i = 0; i < count; i++) {
      const stride = stage > 0 && i === 0 ? 2 : 1;
      x = residualBlock(net.within(`layer${stage + 1}.${i}`), block, x, stride);
    }
    return x;
  });
}
