// The inner loops of Convolution, one for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kestrel::convolution {

// A tile is 6 pixels, and a block 16 outputs. A step multiplies four inputs of each pixel, and a
// run is eight steps.
constexpr int kPixels = 6, kBlock = 16, kSteps = 8, kRun = 4 * kSteps;
// A run's weights follow the values that its 16-bit sums start from, which only AVX2 reads.
constexpr size_t kRowBytes = 4 * kBlock, kRunBytes = kRowBytes * (1 + kSteps);

// All outputs of some consecutive pixels. Each tile has six `inputs` for each of `taps`, and each
// of those points to `runs` runs. `skip` may be null.
struct Part {
  const uint8_t* const* inputs;
  size_t taps, runs, pixels, outputs;
  const int8_t* weights;
  const float* scales;
  const uint8_t* skip;
  uint8_t* output;

  size_t blocks() const { return (outputs + kBlock - 1) / kBlock; }
  size_t blockBytes() const { return taps * runs * kRunBytes; }
  float skipScale() const { return scales[2 * kBlock * blocks()]; }
};

void runWithAvx2(const Part& part);
void runWithVnni(const Part& part);

}  // namespace kestrel::convolution
