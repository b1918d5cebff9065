#include "cpu/thumbnail.h"

#include <array>
#include <vector>

#include "core/sampler.h"
#include "cpu/channel_groups.h"
#include "cpu/vectorised.h"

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

// Reading four rows at once hides more of the memory's delay.
KESTREL_VECTORISED void sumRows(std::array<const uint8_t*, 4> rows, size_t length,
                                uint16_t* __restrict line) {
  const auto [a, b, c, d] = rows;
  for (size_t i = 0; i < length; ++i) line[i] = static_cast<uint16_t>(a[i] + b[i] + c[i] + d[i]);
}

// Each pixel is the mean of `kAcross` by half as many samples. Whole rows are added up first, which
// is quicker than picking their samples.
template <int kAcross>
void average(Pixels pixels, const FrameLayout& layout, const Group& group, int side,
             float* thumbnail) {
  constexpr int kDown = kAcross / 2;
  const Channel& grid = group.grid;
  const auto columns = offsetsOf(kAcross * side, grid.width, grid.step);
  const auto rows = offsetsOf(kDown * side, grid.height, grid.stride);
  const auto offsetOf = [&](int k) { return layout.channels[k].offset - grid.offset; };
  std::vector<uint16_t> line(columns.back() + offsetOf(group.members.back()) + 1);
  for (int y = 0; y < side; ++y) {
    // Of only two rows, each counts twice.
    std::array<const uint8_t*, 4> own;
    for (int i = 0; i < 4; ++i) own[i] = pixels.bytes + grid.offset + rows[kDown * y + i % kDown];
    if (pixels.levels) {
      for (const int32_t column : columns) {
        int sum = 0;
        for (const uint8_t* row : own) sum += levelOf(row + column, pixels.levels);
        line[column] = static_cast<uint16_t>(sum);
      }
    } else {
      sumRows(own, line.size(), line.data());
    }
    for (const int k : group.members) {
      const uint16_t* const sums = &line[offsetOf(k)];
      for (int x = 0; x < side; ++x) {
        int sum = 0;
#pragma GCC unroll 8
        for (int tap = 0; tap < kAcross; ++tap) sum += sums[columns[kAcross * x + tap]];
        thumbnail[(k * side + y) * side + x] = static_cast<float>(sum) / (4 * kAcross);
      }
    }
  }
}

}  // namespace

void thumbnailOnCpu(Pixels pixels, const FrameLayout& layout, int side, float* thumbnail) {
  for (const Group& group : groupChannels(layout)) {
    (group.grid.densityX < 1 ? average<4> : average<8>)(pixels, layout, group, side, thumbnail);
  }
  const int area = side * side;
  for (float* at = thumbnail; at < thumbnail + area; ++at) {
    const float p = at[0], q = at[area], r = at[2 * area];
    for (int k = 0; k < 3; ++k) at[k * area] = toColour(layout.colour[k], p, q, r);
  }
}

}  // namespace kestrel
