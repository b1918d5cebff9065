import { setImmediate } from 'node:timers/promises';
import { create, toBinary, type MessageInitShape } from '@bufbuild/protobuf';
import {
  AttributeProto_AttributeType as AttributeType,
  ModelProtoSchema,
  TensorProto_DataType as DataType,
  type AttributeProtoSchema,
  type ValueInfoProtoSchema,
} from 'onnx-buf';
import { Value, type Shape } from './value.js';

type Attribute = number | string | readonly number[];
type Data = Float32Array | Int8Array | Uint8Array | Int32Array | BigInt64Array;
export type Range = readonly [lowest: number, highest: number];

export interface BuiltGraph {
  name: string;
  onnx: Uint8Array;
  inputs: Record<string, Shape>;
  outputs: Record<string, Shape>;
  ranges: Record<string, Range>;
  /** Whether it has operators that ONNX does not define. */
  foreign: boolean;
}

interface Node {
  opType: string;
  inputs: (Value | undefined)[];
  attributes: Record<string, Attribute>;
  foreign?: { domain: string; type: DataType };
}

const DATA_TYPES: Record<string, DataType> = {
  Float32Array: DataType.FLOAT,
  Int8Array: DataType.INT8,
  Uint8Array: DataType.UINT8,
  Int32Array: DataType.INT32,
  BigInt64Array: DataType.INT64,
};

/** The longest that building may hold the event loop, in milliseconds, between two tensors. */
const TURN = 4;

/** Collects tensor expressions and writes them as an ONNX model of opset 13. */
export class Graph {
  multiplyAdds = 0;
  readonly #nodes = new Map<Value, Node>();
  readonly #stored: { value: Value; make: () => Data }[] = [];
  readonly #inputs: Record<string, Shape> = {};
  readonly #ranges: Record<string, Range> = {};
  readonly #standIns = new Map<Value, Value>();
  #names = 0;

  constructor(readonly name: string) {}

  /** `range` spans the input's ordinary values. */
  input(name: string, shape: Shape, range: Range = [-1, 1]): Value {
    this.#inputs[name] = shape;
    this.#ranges[name] = range;
    return new Value(this, name, shape);
  }

  /** A constant whose data is made only when the graph is built. */
  stored(shape: Shape, make: () => Data): Value {
    const value = new Value(this, `c${this.#names++}`, shape);
    this.#stored.push({ value, make });
    return value;
  }

  constant(shape: Shape, values: ArrayLike<number>): Value {
    return this.stored(shape, () => new Float32Array(values));
  }

  integers(values: readonly number[]): Value {
    return this.stored([values.length], () => BigInt64Array.from(values, BigInt));
  }

  node(
    opType: string,
    inputs: (Value | undefined)[],
    shape: Shape,
    attributes: Record<string, Attribute> = {},
  ): Value {
    const value = new Value(this, `${opType}${this.#names++}`, shape);
    this.#nodes.set(value, { opType, inputs, attributes });
    return value;
  }

  /** An operator that ONNX does not define, so that its result's type must be given. */
  foreignNode(node: Required<Node>, shape: Shape): Value {
    const value = this.node(node.opType, [], shape);
    this.#nodes.set(value, node);
    return value;
  }

  /** The node that made a value, if it is of this operator. */
  nodeOf(value: Value, opType: string): Node | undefined {
    const node = this.#nodes.get(value);
    return node?.opType === opType ? node : undefined;
  }

  /** Should `value` be asked for as an output, `standIn` is given in its place. */
  outputAs(value: Value, standIn: Value): void {
    this.#standIns.set(value, standIn);
  }

  /** Leaves out whatever the outputs do not depend on. */
  async build(results: Record<string, Value>): Promise<BuiltGraph> {
    const publicNames = new Map(
      Object.entries(results).map(([name, v]) => [(this.#standIns.get(v) ?? v).name, name]),
    );
    const rename = (name: string): string => publicNames.get(name) ?? name;
    const needed = new Set(publicNames.keys());
    for (const [{ name }, { inputs }] of [...this.#nodes].reverse()) {
      if (needed.has(name)) inputs.forEach((input) => input && needed.add(input.name));
    }
    const used = [...this.#nodes].filter(([{ name }]) => needed.has(name));
    const node = used.map(([{ name }, { opType, inputs, attributes, foreign }]) => ({
      opType,
      name,
      domain: foreign?.domain,
      input: inputs.map((input) => rename(input?.name ?? '')),
      output: [rename(name)],
      attribute: Object.entries(attributes).map(attributeOf),
    }));
    const valueInfo = used.flatMap(([{ name, shape }, { foreign }]) =>
      foreign ? describe({ [name]: shape }, foreign.type) : [],
    );

    const domains = new Set(node.map(({ domain }) => domain).filter(Boolean));

    const initializer = [];
    let turnStart = performance.now();
    for (const { value, make } of this.#stored.filter(({ value }) => needed.has(value.name))) {
      const data = make();
      initializer.push({
        name: value.name,
        dims: value.shape.map(BigInt),
        dataType: DATA_TYPES[data[Symbol.toStringTag]],
        rawData: new Uint8Array(data.buffer as ArrayBuffer, data.byteOffset, data.byteLength),
      });
      if (performance.now() - turnStart > TURN) {
        await setImmediate();
        turnStart = performance.now();
      }
    }

    const { name } = this;
    const inputs = Object.fromEntries(Object.entries(this.#inputs).filter(([n]) => needed.has(n)));
    const outputs = Object.fromEntries(Object.entries(results).map(([n, v]) => [n, v.shape]));
    const model = create(ModelProtoSchema, {
      irVersion: 8n,
      producerName: 'kestrel-tracker',
      opsetImport: [
        { domain: '', version: 13n },
        ...Array.from(domains, (domain) => ({ domain, version: 1n })),
      ],
      graph: {
        name,
        node,
        initializer,
        valueInfo,
        input: describe(inputs),
        output: describe(outputs),
      },
    });
    const onnx = toBinary(ModelProtoSchema, model);
    return { name, onnx, inputs, outputs, ranges: this.#ranges, foreign: domains.size > 0 };
  }
}

function attributeOf([name, value]: [string, Attribute]): MessageInitShape<
  typeof AttributeProtoSchema
> {
  if (typeof value === 'number') return { name, type: AttributeType.INT, i: BigInt(value) };
  if (typeof value === 'string') return { name, type: AttributeType.STRING, s: Buffer.from(value) };
  return { name, type: AttributeType.INTS, ints: value.map(BigInt) };
}

function describe(
  shapes: Record<string, Shape>,
  elemType = DataType.FLOAT,
): MessageInitShape<typeof ValueInfoProtoSchema>[] {
  return Object.entries(shapes).map(([name, shape]) => {
    const dim = shape.map((side) => ({
      value: { case: 'dimValue', value: BigInt(side) } as const,
    }));
    const value = { elemType, shape: { dim } };
    return { name, type: { value: { case: 'tensorType', value } } };
  });
}
