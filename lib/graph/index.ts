export { Arithmetic, Observer, foldedWeights, type Kernel } from './arithmetic.js';
export { FusedInt8 } from './fused.js';
export { Graph, type BuiltGraph, type Range } from './graph.js';
export { SignedInt8, UnsignedInt8, type Ranges } from './quantise.js';
export { Value, countOf, type ConvOptions, type Shape } from './value.js';
