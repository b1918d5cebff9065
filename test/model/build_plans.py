"""Builds a plan of each ONNX file with TensorRT for RTX: `build_plans.py FILE...`."""

import sys
import time
from pathlib import Path

import tensorrt_rtx_libs  # noqa: F401 (loads the libraries that the bindings need)

# isort: split
import tensorrt_rtx_bindings as trt

LOGGER = trt.Logger(trt.Logger.ERROR)


def fault_of(builder, path):
    network = builder.create_network(0)
    parser = trt.OnnxParser(network, LOGGER)
    if not parser.parse(path.read_bytes()):
        return "; ".join(parser.get_error(i).desc() for i in range(parser.num_errors))
    config = builder.create_builder_config()
    # The nearest that this product has to Orin's 8.7.
    config.num_compute_capabilities = 1
    config.set_compute_capability(trt.ComputeCapability.SM86, 0)
    return None if builder.build_serialized_network(network, config) else "no plan was built"


def main(paths):
    builder = trt.Builder(LOGGER)
    failures = 0
    for path in paths:
        start = time.monotonic()
        fault = fault_of(builder, path)
        failures += fault is not None
        print(f"{path.stem}: {fault or 'built'} ({time.monotonic() - start:.1f} s)", flush=True)
    return 1 if failures or not paths else 0


if __name__ == "__main__":
    sys.exit(main([Path(name) for name in sys.argv[1:]]))
