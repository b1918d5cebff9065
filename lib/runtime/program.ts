import type { Handle, Port } from './native.js';
import { Resource, type Scope } from './scope.js';
import type { GraphSource } from './types.js';

/** Float32 values in the back end's memory. */
export class Tensor extends Resource {
  readonly length: number;

  /** @internal */
  constructor(scope: Scope, length: number) {
    super(
      scope,
      scope.call((native) => native.createTensor(length)),
    );
    this.length = length;
  }
}

/** A program joined to its tensors, ready for a `run` command. */
export class Binding extends Resource {}

/** A compiled graph. */
export class Program extends Resource {
  readonly #scope: Scope;
  readonly #names: readonly string[];

  /** @internal */
  constructor(scope: Scope, handle: Handle, ports: readonly Port[]) {
    super(scope, handle);
    this.#scope = scope;
    this.#names = ports.map((port) => port.name);
  }

  /**
   * Takes a tensor for every input and output; an output's tensor may appear only once.
   * Mark the bindings that run every frame as `repeated`: TensorRT captures them as CUDA graphs.
   */
  bind(tensors: Record<string, Tensor>, { repeated = false } = {}): Binding {
    const scope = this.#scope;
    return scope.call((native) => {
      const stray = Object.keys(tensors).find((name) => !this.#names.includes(name));
      if (stray) throw new TypeError(`tensors.${stray}: the graph has no such input or output`);
      const handles = this.#names.map((n) => Tensor.handleOf(`tensors.${n}`, tensors[n], scope));
      const program = Program.handleOf('program', this, scope);
      return new Binding(scope, native.bind(program, handles, repeated));
    });
  }
}

export function portsOf({ inputs, outputs }: GraphSource): Port[] {
  return [
    ...Object.entries(inputs).map(([name, shape]) => ({ name, shape, isOutput: false })),
    ...Object.entries(outputs).map(([name, shape]) => ({ name, shape, isOutput: true })),
  ];
}
