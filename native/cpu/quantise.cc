#include "cpu/quantise.h"

#include <cstring>

#include "core/sampler.h"
#include "cpu/vectorised.h"

namespace kestrel {
namespace {

KESTREL_VECTORISED void normalise(const float* __restrict from, float mean, float gain, int length,
                                  float* __restrict to) {
  for (int i = 0; i < length; ++i) to[i] = (from[i] - mean) * gain;
}

KESTREL_VECTORISED void halveRows(const float* __restrict upper, const float* __restrict lower,
                                  int length, float* __restrict to) {
  for (int i = 0; i < length; ++i) {
    to[i] = ((upper[2 * i] + lower[2 * i]) + (upper[2 * i + 1] + lower[2 * i + 1])) / 4;
  }
}

// `planes` holds a row of each colour.
KESTREL_VECTORISED void roundPixels(const float* __restrict planes, float step, float zero,
                                    int width, uint8_t* __restrict to) {
  // Adding this leaves no bits for a fraction, so the sum is rounded to the nearest even number.
  constexpr float kNoFraction = 3 << 22;
  const auto byteOf = [=](float value) {
    const float whole = value / step + kNoFraction - kNoFraction;
    return static_cast<uint8_t>(static_cast<int32_t>(clampTo(whole + zero, 255)));
  };
  for (int x = 0; x < width; ++x) {
    to[3 * x] = byteOf(planes[x]);
    to[3 * x + 1] = byteOf(planes[width + x]);
    to[3 * x + 2] = byteOf(planes[2 * width + x]);
  }
}

// Four channels of some pixels, which are read as one word.
KESTREL_VECTORISED void spreadFour(const uint8_t* __restrict from, size_t channels, float step,
                                   float zero, int count, size_t area, float* __restrict to) {
  constexpr int kRun = 64;
  for (int first = 0; first < count; first += kRun) {
    uint32_t words[kRun];
    const int length = std::min(kRun, count - first);
    for (int i = 0; i < length; ++i) std::memcpy(words + i, from + (first + i) * channels, 4);
    for (int k = 0; k < 4; ++k) {
      float* plane = to + k * area + first;
      for (int i = 0; i < length; ++i) {
        plane[i] =
            (static_cast<float>(static_cast<int32_t>(words[i] >> 8 * k & 0xff)) - zero) * step;
      }
    }
  }
}

}  // namespace

QuantiseImage::QuantiseImage(Geometry geometry)
    : height_(geometry.side()), width_(geometry.side()), halvings_(geometry.next(0, 2)) {}

std::vector<size_t> QuantiseImage::inputLengths() const {
  return {size_t{3} * height_ * width_ << 2 * halvings_, 8};
}

void QuantiseImage::run(const Operands& operands, size_t part, size_t parts) const {
  const auto* image = static_cast<const float*>(operands.inputs[0]);
  const auto* given = static_cast<const float*>(operands.inputs[1]);
  // The values of one plane that make a row of the output.
  const int strip = width_ << 2 * halvings_;
  std::vector<float> planes(3 * width_), scratch(2 * strip);
  const Slice rows(height_, part, parts);
  for (int row = rows.first; row < rows.end; ++row) {
    for (int k = 0; k < 3; ++k) {
      float* values = scratch.data();
      normalise(image + (size_t{1} * k * height_ + row) * strip, given[k], given[3 + k], strip,
                values);
      for (int left = halvings_; left > 0; --left) {
        const int width = width_ << (left - 1);
        float* halved = values + (width_ << 2 * left);
        for (int y = 0; y < 1 << (left - 1); ++y, values += 4 * width) {
          halveRows(values, values + 2 * width, width, halved + y * width);
        }
      }
      std::copy_n(values, width_, &planes[k * width_]);
    }
    roundPixels(planes.data(), given[6], given[7], width_,
                static_cast<uint8_t*>(operands.output) + size_t{3} * row * width_);
  }
}

Dequantise::Dequantise(Geometry geometry)
    : height_(geometry.side()), width_(geometry.side()), channels_(geometry.channels()) {}

std::vector<size_t> Dequantise::inputLengths() const {
  return {size_t{1} * height_ * width_ * channels_, 2};
}

void Dequantise::run(const Operands& operands, size_t part, size_t parts) const {
  const size_t channels = channels_, area = size_t{1} * height_ * width_;
  const Slice pixels(area, part, parts);
  const int count = pixels.end - pixels.first;
  const auto* bytes = static_cast<const uint8_t*>(operands.inputs[0]) + pixels.first * channels;
  const auto* grid = static_cast<const float*>(operands.inputs[1]);
  const float step = grid[0], zero = grid[1];
  float* planes = static_cast<float*>(operands.output) + pixels.first;
  size_t k = 0;
  for (; k + 4 <= channels; k += 4) {
    spreadFour(bytes + k, channels, step, zero, count, area, planes + k * area);
  }
  for (; k < channels; ++k) {
    for (int i = 0; i < count; ++i) planes[k * area + i] = (bytes[i * channels + k] - zero) * step;
  }
}

}  // namespace kestrel
