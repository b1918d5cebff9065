// What a crop is: the per-pixel code that the CPU and CUDA builds share.
#pragma once

#include <array>
#include <cstdint>

#include "core/image.h"

#ifdef __CUDACC__
#define KESTREL_SHARED __host__ __device__ __forceinline__
#else
#define KESTREL_SHARED inline __attribute__((always_inline))
#endif

namespace kestrel {

inline constexpr int kMaxPatchSide = 4096;
inline constexpr int kMaxShrinkTaps = 2;
inline constexpr int kMaxBlurTaps = 7;

// Evenly spaced taps along one axis of the patch, in patch pixels from a pixel's corner.
struct Taps {
  int count;
  float first, spacing;

  KESTREL_SHARED float at(int pixel, int tap) const {
    return static_cast<float>(pixel) + (first + static_cast<float>(tap) * spacing);
  }
};

// Where a crop goes: the square at (x, y) of a planar RGB patch of this side.
struct Placement {
  int side, x, y;
};

// A square crop whose point (u, v) shows the frame at x = a·u + b·v + c, y = d·u + e·v + f.
// Each pixel is the mean of across.count × down.count bilinear samples.
struct Sampling {
  int side;
  float a, b, c, d, e, f;
  Taps across, down;
  Placement into;

  size_t patchLength() const { return size_t{3} * into.side * into.side; }

  // The index in the patch of the first pixel of one of the crop's rows.
  KESTREL_SHARED int rowStart(int plane, int row) const {
    return (plane * into.side + into.y + row) * into.side + into.x;
  }
};

// Chooses the taps. `blur` is a standard deviation in patch pixels along u and v.
// Throws std::invalid_argument for a side out of range, a value that is not finite, or a crop that
// does not lie within its patch.
Sampling planSampling(int side, const std::array<double, 6>& affine,
                      const std::array<double, 2>& blur, Placement into);

KESTREL_SHARED float clampTo(float value, float highest) {
  value = value > 0.0f ? value : 0.0f;
  return value < highest ? value : highest;
}

KESTREL_SHARED float mix(float from, float to, float share) {
  return from + (to - from) * share;
}

// The two samples around a position, and the share of the second. Borders are replicated.
struct Neighbours {
  int32_t low, high;
  float share;
};

KESTREL_SHARED Neighbours neighbours(float position, float density, int32_t count) {
  const float index = clampTo(position * density - 0.5f, static_cast<float>(count - 1));
  const auto low = static_cast<int32_t>(index);
  return {low, low + 1 < count ? low + 1 : count - 1, index - static_cast<float>(low)};
}

// One row of FrameLayout::colour applied to three channel values.
KESTREL_SHARED float toColour(const float* row, float first, float second, float third) {
  return clampTo(row[0] * first + row[1] * second + row[2] * third + row[3], 255.0f);
}

KESTREL_SHARED uint8_t levelOf(const uint8_t* sample, const uint8_t* levels) {
  return levels[sample[0] | sample[1] << 8];
}

// Levels are looked up before they are blended, so a dead pixel counts as no more than a white one.
KESTREL_SHARED float sampleAt(Pixels pixels, int32_t offset) {
  const uint8_t* sample = pixels.bytes + offset;
  return pixels.levels ? levelOf(sample, pixels.levels) : *sample;
}

KESTREL_SHARED float bilinear(Pixels pixels, const Channel& channel, float x, float y) {
  const Neighbours column = neighbours(x, channel.densityX, channel.width);
  const Neighbours row = neighbours(y, channel.densityY, channel.height);
  const int32_t upper = channel.offset + row.low * channel.stride;
  const int32_t lower = channel.offset + row.high * channel.stride;
  const int32_t left = column.low * channel.step;
  const int32_t right = column.high * channel.step;
  return mix(mix(sampleAt(pixels, upper + left), sampleAt(pixels, upper + right), column.share),
             mix(sampleAt(pixels, lower + left), sampleAt(pixels, lower + right), column.share),
             row.share);
}

// Writes pixel (column, row) of the crop.
KESTREL_SHARED void samplePixel(Pixels pixels, const FrameLayout& layout, const Sampling& s,
                                int column, int row, float* patch) {
  float sums[3] = {};
  for (int j = 0; j < s.down.count; ++j) {
    for (int i = 0; i < s.across.count; ++i) {
      const float u = s.across.at(column, i);
      const float v = s.down.at(row, j);
      const float x = s.a * u + (s.b * v + s.c);
      const float y = s.d * u + (s.e * v + s.f);
      for (int k = 0; k < 3; ++k) sums[k] += bilinear(pixels, layout.channels[k], x, y);
    }
  }
  const float weight = 1.0f / static_cast<float>(s.across.count * s.down.count);
  for (int k = 0; k < 3; ++k) {
    patch[s.rowStart(k, row) + column] =
        toColour(layout.colour[k], sums[0] * weight, sums[1] * weight, sums[2] * weight);
  }
}

}  // namespace kestrel
