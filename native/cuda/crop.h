#pragma once

#include <cuda_runtime_api.h>

#include "core/sampler.h"

namespace kestrel {

// `bytes` and `patch` are device addresses.
cudaError_t launchCrop(const uint8_t* bytes, Layout layout, Sampling sampling, float* patch,
                       cudaStream_t stream);

}  // namespace kestrel
