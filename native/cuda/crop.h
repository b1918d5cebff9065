#pragma once

#include <cuda_runtime_api.h>

#include "core/sampler.h"

namespace kestrel {

// `pixels` and `patch` hold device addresses.
cudaError_t launchCrop(Pixels pixels, FrameLayout layout, Sampling sampling, float* patch,
                       cudaStream_t stream);

}  // namespace kestrel
