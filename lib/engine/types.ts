export type BackendName = 'cpu' | 'tensorrt';

/** A compiled graph's source. Inputs and outputs are float32 and have static shapes. */
export interface GraphSource {
  name: string;
  onnx: Uint8Array;
  inputs: Record<string, readonly number[]>;
  outputs: Record<string, readonly number[]>;
  /** For each input, the span of ordinary values, from which a self-check draws its own. */
  ranges: Record<string, readonly [number, number]>;
  /** Too heavy to run on the CPU in place of a GPU: failing to build it there is an error. */
  heavy: boolean;
  /** `int8` graphs carry their own Q/DQ nodes. `fp16` is a float graph that may run in half. */
  precision: 'fp32' | 'fp16' | 'int8';
}

/** The crop's map from patch to frame: x = a·u + b·v + c, y = d·u + e·v + f. */
export type Affine = readonly [a: number, b: number, c: number, d: number, e: number, f: number];
