// A picture's bytes, and how to find its colours in them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace kestrel {

inline constexpr int kMaxImageSide = 16384;
inline constexpr size_t kMaxImageBytes = size_t{1} << 30;

// Frame memory is readable this far past its size, so that a pixel can be loaded as one word.
inline constexpr size_t kFrameSlack = 8;

// The entries in a table of levels: one byte for each value of a 16-bit sample.
inline constexpr size_t kLevelCount = 65536;

// Memory that the host writes and a device reads in place.
struct FrameMemory {
  std::shared_ptr<uint8_t> host;
  const uint8_t* device = nullptr;
  size_t size = 0;
};

// One of R, G, B or Y, U, V. Its sample (x, y) is the byte at offset + y * stride + x * step.
struct Channel {
  int32_t offset, stride, step;
  int32_t width, height;
  // Samples per pixel of the picture: 1, or 0.5 for subsampled chroma.
  float densityX, densityY;
};

struct FrameLayout {
  Channel channels[3];
  // Row k gives R, G or B from the three channels and a constant.
  float colour[3][4];
};

// Where a device reads an image. With `levels`, a sample is two bytes, the low one first, and
// stands for its entry in that table.
struct Pixels {
  const uint8_t* bytes;
  const uint8_t* levels;
};

// A layout whose every sample is known to lie inside its memory.
class Image {
 public:
  // Throws std::invalid_argument if the layout does not fit.
  Image(FrameMemory memory, const FrameLayout& layout, FrameMemory levels = {});

  const FrameMemory& memory() const { return memory_; }
  const FrameLayout& layout() const { return layout_; }
  Pixels pixels() const { return {memory_.device, levels_.device}; }
  Pixels hostPixels() const { return {memory_.host.get(), levels_.host.get()}; }

 private:
  FrameMemory memory_;
  FrameLayout layout_;
  FrameMemory levels_;
};

}  // namespace kestrel
