import { HeldFrame } from './frame.js';
import type { NativeCommand } from './native.js';
import { Binding, Tensor } from './program.js';
import type { Scope } from './scope.js';
import type { Affine, Placement } from './types.js';

export type RuntimeCommand =
  /**
   * Writes planar RGB, [3, side, side], from 0 to 255. Pixel i covers [i, i + 1) in both the patch
   * and the frame. Sampling is bilinear with borders replicated, and averages two taps an axis
   * when it shrinks. `blur` widens that footprint by a standard deviation in patch pixels.
   * With `into`, it writes only the square at `x`, `y` of a larger patch, such as a mosaic's cell.
   */
  | {
      op: 'crop';
      frame: HeldFrame;
      to: Tensor;
      side: number;
      affine: Affine;
      blur?: readonly [u: number, v: number];
      into?: Placement;
    }
  /** The values are captured when the command is submitted. */
  | { op: 'write'; to: Tensor; offset?: number; values: ArrayLike<number> }
  /** For this and `read`, `length` defaults to the rest of `from`. */
  | {
      op: 'copy';
      from: Tensor;
      to: Tensor;
      fromOffset?: number;
      toOffset?: number;
      length?: number;
    }
  | { op: 'run'; binding: Binding }
  | { op: 'read'; from: Tensor; offset?: number; length?: number };

/** Fills in defaults and swaps objects for their handles. The addon checks the numbers. */
export function encode(command: RuntimeCommand, scope: Scope): NativeCommand {
  const { op } = command;
  const tensor = (key: string, value: Tensor) => Tensor.handleOf(`${op}.${key}`, value, scope);
  switch (op) {
    case 'crop': {
      const { side, affine, blur = [0, 0], into } = command;
      const frame = HeldFrame.handleOf('crop.frame', command.frame, scope);
      return { op, frame, to: tensor('to', command.to), side, affine, blur, into };
    }
    case 'write': {
      const { offset = 0, values } = command;
      const floats = values instanceof Float32Array ? values : new Float32Array(values);
      return { op, to: tensor('to', command.to), offset, values: floats };
    }
    case 'copy': {
      const [from, to] = [tensor('from', command.from), tensor('to', command.to)];
      const { fromOffset = 0, toOffset = 0, length = command.from.length - fromOffset } = command;
      return { op, from, to, fromOffset, toOffset, length };
    }
    case 'run':
      return { op, binding: Binding.handleOf('run.binding', command.binding, scope) };
    case 'read': {
      const from = tensor('from', command.from);
      const { offset = 0, length = command.from.length - offset } = command;
      return { op, from, offset, length };
    }
    default:
      throw new TypeError(`There is no command ${String(op)}`);
  }
}
