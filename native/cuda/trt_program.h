#pragma once

#include <NvInfer.h>

#include <memory>

#include "core/backend.h"
#include "cuda/cuda_device.h"

namespace kestrel {

// Throws if the plan does not load, or if its inputs and outputs are not `ports`.
std::shared_ptr<Program> loadTrtProgram(std::shared_ptr<CudaDevice> device,
                                        std::shared_ptr<nvinfer1::IRuntime> runtime,
                                        const Bytes& plan, std::vector<Port> ports);

}  // namespace kestrel
