#include "core/image.h"

#include <utility>

#include "core/require.h"

namespace kestrel {
namespace {

bool isDensity(float value) {
  return value == 1.0f || value == 0.5f;
}

bool fits(const Channel& c, int sampleBytes, size_t size) {
  if (c.width < 1 || c.width > kMaxImageSide || c.height < 1 || c.height > kMaxImageSide ||
      c.offset < 0 || c.stride < 1 || c.step < 1 || c.step > 4 || !isDensity(c.densityX) ||
      !isDensity(c.densityY)) {
    return false;
  }
  const int64_t last = c.offset + int64_t{c.height - 1} * c.stride + (c.width - 1) * c.step;
  return static_cast<size_t>(last) + sampleBytes <= size;
}

}  // namespace

Image::Image(FrameMemory memory, const FrameLayout& layout, FrameMemory levels)
    : memory_(std::move(memory)), layout_(layout), levels_(std::move(levels)) {
  require(!levels_.device || levels_.size == kLevelCount, "A table of levels has 65536 entries");
  const int sampleBytes = levels_.device ? 2 : 1;
  require(memory_.size <= kMaxImageBytes, "The frame is too large");
  for (const Channel& channel : layout.channels) {
    require(fits(channel, sampleBytes, memory_.size), "The frame's layout does not fit its memory");
    require(sampleBytes == 1 || (channel.step == 2 && channel.offset == layout.channels[0].offset),
            "16-bit samples must be one packed channel");
  }
}

}  // namespace kestrel
