#include "cpu/crop.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "core/slice.h"
#include "cpu/channel_groups.h"
#include "cpu/vectorised.h"

namespace kestrel {
namespace {

// Turns a row of sums over taps into R, G and B, in place.
KESTREL_VECTORISED void finishRow(FrameLayout layout, const Sampling& s, float* __restrict first,
                                  float* __restrict second, float* __restrict third) {
  const float weight = 1.0f / static_cast<float>(s.across.count * s.down.count);
  for (int i = 0, side = s.side; i < side; ++i) {
    const float p = first[i] * weight, q = second[i] * weight, r = third[i] * weight;
    first[i] = toColour(layout.colour[0], p, q, r);
    second[i] = toColour(layout.colour[1], p, q, r);
    third[i] = toColour(layout.colour[2], p, q, r);
  }
}

// An upright crop is separable: frame rows are blended into a line, which is then sampled.

// Two rows of the frame, and the share of the lower.
struct Rows {
  const uint8_t *upper, *lower;
  float share;

  KESTREL_SHARED float at(int i) const {
    return static_cast<float>(upper[i]) + static_cast<float>(lower[i] - upper[i]) * share;
  }
};

// The first two taps go together, since reading four rows at once hides more of the memory's delay.
KESTREL_VECTORISED void sumRows(const Rows* taps, int count, int length, float* __restrict line) {
  const Rows first = taps[0], second = taps[count > 1];
  if (count == 1) {
    for (int i = 0; i < length; ++i) line[i] = first.at(i);
  } else {
    for (int i = 0; i < length; ++i) line[i] = first.at(i) + second.at(i);
  }
  for (int tap = 2; tap < count; ++tap) {
    const Rows rows = taps[tap];
    for (int i = 0; i < length; ++i) line[i] += rows.at(i);
  }
}

// The same for 16-bit samples, which keep their places in the line.
void sumWideRows(const Rows* taps, int count, const uint8_t* levels, int length,
                 float* __restrict line) {
  std::fill_n(line, length, 0.0f);
  for (int tap = 0; tap < count; ++tap) {
    const auto [upper, lower, share] = taps[tap];
    for (int i = 0; i < length; i += 2) {
      line[i] += mix(levelOf(upper + i, levels), levelOf(lower + i, levels), share);
    }
  }
}

KESTREL_VECTORISED void addColumns(const float* __restrict line, int step,
                                   const int32_t* __restrict lefts, const float* __restrict shares,
                                   int side, float* __restrict sums) {
  const float* __restrict next = line + step;
  for (int i = 0; i < side; ++i) sums[i] += mix(line[lefts[i]], next[lefts[i]], shares[i]);
}

void sumUpright(Pixels pixels, const FrameLayout& layout, const Group& group, const Sampling& s,
                Slice rows, float* patch) {
  const Channel& grid = group.grid;
  std::vector<int32_t> lefts(s.across.count * s.side);
  std::vector<float> shares(lefts.size());
  for (int tap = 0, i = 0; tap < s.across.count; ++tap) {
    for (int column = 0; column < s.side; ++column, ++i) {
      const Neighbours n =
          neighbours(s.a * s.across.at(column, tap) + s.c, grid.densityX, grid.width);
      lefts[i] = n.low * grid.step;
      shares[i] = n.share;
    }
  }
  const int32_t start = *std::min_element(lefts.begin(), lefts.end());
  for (int32_t& left : lefts) left -= start;
  // At the right border this runs one sample past the row, whose share there is zero.
  const int length = *std::max_element(lefts.begin(), lefts.end()) + 2 * grid.step;

  std::vector<float> line(length);
  const uint8_t* origin = pixels.bytes + grid.offset + start;
  for (int row = rows.first; row < rows.end; ++row) {
    Rows taps[kMaxBlurTaps] = {};
    for (int tap = 0; tap < s.down.count; ++tap) {
      const Neighbours n = neighbours(s.e * s.down.at(row, tap) + s.f, grid.densityY, grid.height);
      taps[tap] = {origin + n.low * grid.stride, origin + n.high * grid.stride, n.share};
    }
    if (pixels.levels) {
      sumWideRows(taps, s.down.count, pixels.levels, length, line.data());
    } else {
      sumRows(taps, s.down.count, length, line.data());
    }
    for (const int k : group.members) {
      for (int tap = 0; tap < s.across.count; ++tap) {
        addColumns(&line[layout.channels[k].offset - grid.offset], grid.step, &lefts[tap * s.side],
                   &shares[tap * s.side], s.side, patch + s.rowStart(k, row));
      }
    }
  }
}

// Any other crop goes a tap at a time over a run of pixels: locate, fetch, blend.

constexpr int kRun = 128;

struct Corners {
  int32_t upper[kRun], lower[kRun];
  float across[kRun], down[kRun];
  uint32_t words[4][kRun];
};

KESTREL_VECTORISED void fetchCorners(const uint8_t* __restrict origin, Channel grid, Sampling s,
                                     int firstColumn, int tap, float v, int count,
                                     Corners* __restrict corners) {
  for (int i = 0; i < count; ++i) {
    const float u = s.across.at(firstColumn + i, tap);
    const Neighbours column = neighbours(s.a * u + (s.b * v + s.c), grid.densityX, grid.width);
    const Neighbours row = neighbours(s.d * u + (s.e * v + s.f), grid.densityY, grid.height);
    corners->upper[i] = row.low * grid.stride + column.low * grid.step;
    corners->lower[i] = row.high * grid.stride + column.low * grid.step;
    corners->across[i] = column.share;
    corners->down[i] = row.share;
  }
  for (int i = 0; i < count; ++i) {
    const uint8_t* upper = origin + corners->upper[i];
    const uint8_t* lower = origin + corners->lower[i];
    std::memcpy(&corners->words[0][i], upper, 4);
    std::memcpy(&corners->words[1][i], upper + grid.step, 4);
    std::memcpy(&corners->words[2][i], lower, 4);
    std::memcpy(&corners->words[3][i], lower + grid.step, 4);
  }
}

void lookUpCorners(const uint8_t* levels, int count, Corners* corners) {
  for (auto& words : corners->words) {
    for (int i = 0; i < count; ++i) words[i] = levels[words[i] & 0xffff];
  }
}

KESTREL_SHARED float byteOf(uint32_t word, int shift) {
  return static_cast<float>(static_cast<int32_t>(word >> shift & 0xff));
}

KESTREL_VECTORISED void addCorners(const Corners* __restrict c, int shift, int count,
                                   float* __restrict sums) {
  for (int i = 0; i < count; ++i) {
    sums[i] += mix(mix(byteOf(c->words[0][i], shift), byteOf(c->words[1][i], shift), c->across[i]),
                   mix(byteOf(c->words[2][i], shift), byteOf(c->words[3][i], shift), c->across[i]),
                   c->down[i]);
  }
}

void sumSlanted(Pixels pixels, const FrameLayout& layout, const Group& group, const Sampling& s,
                Slice rows, float* patch) {
  Corners corners;
  for (int row = rows.first; row < rows.end; ++row) {
    for (int column = 0; column < s.side; column += kRun) {
      const int count = std::min(kRun, s.side - column);
      for (int tap = 0; tap < s.across.count * s.down.count; ++tap) {
        fetchCorners(pixels.bytes + group.grid.offset, group.grid, s, column, tap % s.across.count,
                     s.down.at(row, tap / s.across.count), count, &corners);
        if (pixels.levels) lookUpCorners(pixels.levels, count, &corners);
        for (const int k : group.members) {
          addCorners(&corners, 8 * (layout.channels[k].offset - group.grid.offset), count,
                     patch + s.rowStart(k, row) + column);
        }
      }
    }
  }
}

}  // namespace

void cropOnCpu(Pixels pixels, const FrameLayout& layout, const Sampling& sampling, float* patch,
               size_t part, size_t parts) {
  const Slice rows(sampling.side, part, parts);
  const auto sum = sampling.b == 0 && sampling.d == 0 ? sumUpright : sumSlanted;
  const auto rowOf = [&](int plane, int row) { return patch + sampling.rowStart(plane, row); };
  for (int plane = 0; plane < 3; ++plane) {
    for (int row = rows.first; row < rows.end; ++row)
      std::fill_n(rowOf(plane, row), sampling.side, 0.0f);
  }
  for (const Group& group : groupChannels(layout))
    sum(pixels, layout, group, sampling, rows, patch);
  for (int row = rows.first; row < rows.end; ++row) {
    finishRow(layout, sampling, rowOf(0, row), rowOf(1, row), rowOf(2, row));
  }
}

}  // namespace kestrel
