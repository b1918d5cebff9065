// Seeded random crops, for comparing one way of cropping with another.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "core/device.h"

namespace kestrel {

// In grey levels. Positions round differently once multiplies and adds are fused, and the frames
// are noise, the steepest of pictures.
inline constexpr float kCropTolerance = 0.25f;

class CropCases {
 public:
  struct Case {
    FrameLayout layout;
    std::vector<uint8_t> bytes;  // They end at the layout's last sample.
    Sampling sampling;
    std::vector<uint8_t> levels;  // Empty unless the samples have 16 bits.

    size_t patchLength() const { return sampling.patchLength(); }

    Image imageOn(Device& device) const {
      const auto copyOf = [&](const std::vector<uint8_t>& values) {
        const FrameMemory memory = device.allocateFrame(values.size());
        std::copy(values.begin(), values.end(), memory.host.get());
        return memory;
      };
      return {copyOf(bytes), layout, levels.empty() ? FrameMemory{} : copyOf(levels)};
    }
  };

  Case next() {
    const int width = integer(1, 150), height = integer(1, 100);
    const int format = integer(0, kGray16);
    Case result{layout(format, width, height), {}, sampling(width, height), {}};
    size_t size = 0;
    for (const Channel& c : result.layout.channels) {
      size =
          std::max<size_t>(size, c.offset + (c.height - 1) * c.stride + (c.width - 1) * c.step + 1);
    }
    result.bytes.resize(format == kGray16 ? size + 1 : size);
    result.levels.resize(format == kGray16 ? kLevelCount : 0);
    for (uint8_t& level : result.levels) level = static_cast<uint8_t>(random_());
    for (uint8_t& byte : result.bytes) byte = static_cast<uint8_t>(random_());
    return result;
  }

 private:
  static constexpr int kGray16 = 6;

  int integer(int lowest, int highest) {
    return std::uniform_int_distribution(lowest, highest)(random_);
  }

  double real(double lowest, double highest) {
    return std::uniform_real_distribution(lowest, highest)(random_);
  }

  FrameLayout layout(int format, int width, int height) {
    const int halfWidth = (width + 1) / 2, halfHeight = (height + 1) / 2;
    const int stride = 4 * width + integer(0, 9), start = integer(0, 9);
    const int plane = start + stride * height;
    const auto full = [&](int offset, int step) {
      return Channel{start + offset, stride, step, width, height, 1, 1};
    };
    const auto quarter = [&](int offset, int step) {
      return Channel{offset, stride, step, halfWidth, halfHeight, 0.5f, 0.5f};
    };
    const auto half = [&](int offset) {
      return Channel{start + offset, stride, 4, halfWidth, height, 0.5f, 1};
    };
    const Channel formats[][3] = {
        {full(0, 3), full(1, 3), full(2, 3)},                    // RGB
        {full(2, 4), full(1, 4), full(0, 4)},                    // BGRA
        {full(0, 1), full(0, 1), full(0, 1)},                    // Grey
        {full(0, 1), quarter(plane, 2), quarter(plane + 1, 2)},  // NV12
        {full(0, 1), quarter(2 * plane, 1), quarter(plane, 1)},  // I420, V first
        {full(0, 2), half(1), half(3)},                          // YUYV
        {full(0, 2), full(0, 2), full(0, 2)},                    // 16-bit grey
    };
    FrameLayout result{};
    std::copy_n(formats[format], 3, result.channels);
    for (auto& row : result.colour) {
      for (int k = 0; k < 3; ++k) row[k] = static_cast<float>(real(-0.3, 0.9));
      row[3] = static_cast<float>(real(-30, 30));
    }
    return result;
  }

  Sampling sampling(int width, int height) {
    const int side = integer(0, 19) == 0 ? integer(120, 260) : integer(1, 40);
    const auto scale = [&] { return std::exp(real(-2, 2)) * (integer(0, 3) == 0 ? -1 : 1); };
    const double across = scale(), down = scale(), angle = integer(0, 1) * real(-3.2, 3.2);
    const double a = across * std::cos(angle), b = -down * std::sin(angle);
    const double d = across * std::sin(angle), e = down * std::cos(angle);
    const double x = real(-0.2, 1.2) * width, y = real(-0.2, 1.2) * height;
    const double blur = integer(0, 3) == 0 && side <= 40 ? 3 : 0;
    const int room = integer(0, 1) * integer(1, 40);
    const Placement into{side + room, integer(0, room), integer(0, room)};
    return planSampling(side, {a, b, x - (a + b) * side / 2, d, e, y - (d + e) * side / 2},
                        {real(0, 1) * blur, real(0, 1) * blur}, into);
  }

  std::mt19937 random_{1};
};

// What a patch holds before a crop, and must still hold outside it.
inline constexpr float kUntouched = -1000;

// Infinite if any value is NaN.
inline float largestDifference(const std::vector<float>& a, const std::vector<float>& b) {
  float largest = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const float difference = std::abs(a[i] - b[i]);
    largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
  }
  return largest;
}

}  // namespace kestrel
