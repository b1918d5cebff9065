#pragma once

#include "core/image.h"

namespace kestrel {

// Squeezes a whole frame into a square of planar RGB. A pixel is the mean of 8×4 evenly spaced
// samples of its cell, or of 4×2 where a channel is subsampled. A crop that aliased as little would
// take several times as long.
void thumbnailOnCpu(Pixels pixels, const FrameLayout& layout, int side, float* thumbnail);

}  // namespace kestrel
