#include "core/image.h"

#include <utility>

#include "core/require.h"

namespace kestrel {
namespace {

bool isDensity(float value) {
  return value == 1.0f || value == 0.5f;
}

bool fits(const Channel& c, size_t size) {
  if (c.width < 1 || c.width > kMaxImageSide || c.height < 1 || c.height > kMaxImageSide ||
      c.offset < 0 || c.stride < 1 || c.step < 1 || c.step > 4 || !isDensity(c.densityX) ||
      !isDensity(c.densityY)) {
    return false;
  }
  const int64_t last = c.offset + int64_t{c.height - 1} * c.stride + (c.width - 1) * c.step;
  return static_cast<size_t>(last) < size;
}

}  // namespace

Image::Image(FrameMemory memory, const Layout& layout)
    : memory_(std::move(memory)), layout_(layout) {
  require(memory_.size <= kMaxImageBytes, "The frame is too large");
  for (const Channel& channel : layout.channels) {
    require(fits(channel, memory_.size), "The frame's layout does not fit its memory");
  }
}

}  // namespace kestrel
