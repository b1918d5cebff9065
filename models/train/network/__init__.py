"""The network in PyTorch. `lib/model` builds the same mathematics as ONNX graphs."""
