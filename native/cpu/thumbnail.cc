#include "cpu/thumbnail.h"

#include <cstring>
#include <vector>

#include "core/sampler.h"

namespace kestrel {
namespace {

// The samples nearest to `count` evenly spaced places among `length`, as offsets in bytes.
std::vector<int32_t> offsetsOf(int count, int64_t length, int32_t step) {
  std::vector<int32_t> offsets(count);
  for (int i = 0; i < count; ++i) {
    offsets[i] = static_cast<int32_t>((2 * i + 1) * length / (2 * count)) * step;
  }
  return offsets;
}

template <int kAcross, int kDown, typename Read>
void average(const uint8_t* bytes, const Channel& channel, int side, Read read, float* plane) {
  const auto columns = offsetsOf(kAcross * side, channel.width, channel.step);
  const auto rows = offsetsOf(kDown * side, channel.height, channel.stride);
  for (int y = 0; y < side; ++y) {
    const uint8_t* lines[kDown];
    for (int i = 0; i < kDown; ++i) lines[i] = bytes + channel.offset + rows[kDown * y + i];
    for (int x = 0; x < side; ++x) {
      int sum = 0;
#pragma GCC unroll 8
      for (int tap = 0; tap < kAcross; ++tap) {
        for (const uint8_t* line : lines) sum += read(line + columns[kAcross * x + tap]);
      }
      *plane++ = static_cast<float>(sum) / (kAcross * kDown);
    }
  }
}

}  // namespace

void thumbnailOnCpu(Pixels pixels, const FrameLayout& layout, int side, float* thumbnail) {
  const auto byte = [](const uint8_t* at) { return *at; };
  const auto level = [&](const uint8_t* at) { return levelOf(at, pixels.levels); };
  const int area = side * side;
  for (int k = 0; k < 3; ++k) {
    const Channel& channel = layout.channels[k];
    float* plane = thumbnail + k * area;
    if (k > 0 && std::memcmp(&channel, layout.channels, sizeof channel) == 0) {
      std::memcpy(plane, thumbnail, area * sizeof(float));
    } else if (pixels.levels) {
      average<8, 4>(pixels.bytes, channel, side, level, plane);
    } else if (channel.densityX < 1) {
      average<4, 2>(pixels.bytes, channel, side, byte, plane);
    } else {
      average<8, 4>(pixels.bytes, channel, side, byte, plane);
    }
  }
  for (float* at = thumbnail; at < thumbnail + area; ++at) {
    const float p = at[0], q = at[area], r = at[2 * area];
    for (int k = 0; k < 3; ++k) at[k * area] = toColour(layout.colour[k], p, q, r);
  }
}

}  // namespace kestrel
