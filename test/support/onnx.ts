import { fromBinary } from '@bufbuild/protobuf';
import { ModelProtoSchema } from 'onnx-buf';

/** A built graph, read back, with a way to follow each tensor to where it comes from. */
export function readOnnx(bytes: Uint8Array) {
  const model = fromBinary(ModelProtoSchema, bytes);
  const { node: nodes = [], initializer = [] } = model.graph ?? {};
  return {
    model,
    nodes,
    producers: new Map(nodes.map((node) => [node.output[0], node])),
    constants: new Map(initializer.map((tensor) => [tensor.name, tensor])),
  };
}
