// The inner loops of Convolution, one for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kestrel::convolution {

// A tile is 6 pixels, and a block 16 outputs. A step multiplies four inputs of each pixel by a row
// of weights. AVX2 takes eight steps at a time, which are a run.
constexpr int kPixels = 6, kBlock = 16, kStep = 4, kSteps = 8, kRun = kStep * kSteps;
// A run's rows follow one of the values that its 16-bit sums start from.
constexpr size_t kRowBytes = kStep * kBlock, kRunBytes = kRowBytes * (1 + kSteps);

// Some consecutive pixels, with `windows` for whole tiles of them. A window's inputs are `length`
// bytes at each of its `segments` offsets, of which the first is 0. `skip` may be null.
struct Part {
  const uint8_t* const* windows;
  const size_t* offsets;
  size_t segments, length, pixels, outputs, blockBytes;
  const int8_t* weights;
  const float* scales;
  const uint8_t* skip;
  uint8_t* output;

  size_t blocks() const { return (outputs + kBlock - 1) / kBlock; }
  float skipScale() const { return scales[2 * kBlock * blocks()]; }
};

void runWithAvx2(const Part& part);
void runWithVnni(const Part& part);

}  // namespace kestrel::convolution
