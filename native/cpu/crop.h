#pragma once

#include "core/sampler.h"

namespace kestrel {

// The patch that samplePixel defines, computed a row at a time so that the loops vectorise.
// It writes one of some `parts` of the rows.
void cropOnCpu(Pixels pixels, const FrameLayout& layout, const Sampling& sampling, float* patch,
               size_t part = 0, size_t parts = 1);

}  // namespace kestrel
