#pragma once

#include "core/sampler.h"

namespace kestrel {

// The patch that samplePixel defines, computed a row at a time so that the loops vectorise.
void cropOnCpu(Pixels pixels, const FrameLayout& layout, const Sampling& sampling, float* patch);

}  // namespace kestrel
