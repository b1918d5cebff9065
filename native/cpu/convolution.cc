#include "cpu/convolution.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "core/require.h"
#include "cpu/convolution_kernels.h"
#include "cpu/features.h"

namespace kestrel {
namespace {

using namespace convolution;

// Few enough for their inputs to stay in the cache while each block passes over them.
constexpr size_t kMostTilesInPart = 14;
constexpr int64_t kMostSide = 4096, kMostChannels = 8192, kMostWindow = 16;

int divideUp(int count, int size) {
  return (count + size - 1) / size;
}

// Copies whole runs, and so up to a run more than `length`, which is quicker than a call to memcpy.
inline void copyRuns(uint8_t* to, const uint8_t* from, size_t length) {
  size_t at = 0;
  do {
    std::memcpy(to + at, from + at, kRun);
  } while ((at += kRun) < length);
}

}  // namespace

Convolution::Convolution(const std::vector<int64_t>& geometry) {
  require(geometry.size() == 10, "A convolution's geometry has ten numbers");
  auto next = [at = geometry.begin()](int64_t lowest, int64_t highest) mutable {
    require(*at >= lowest && *at <= highest, "A convolution's geometry is out of range");
    return static_cast<int>(*at++);
  };
  for (int* side : {&height_, &width_}) *side = next(1, kMostSide);
  for (int* count : {&channels_, &outputs_}) *count = next(1, kMostChannels);
  for (int* length : {&size_, &stride_, &dilation_}) *length = next(1, kMostWindow);
  const int reach = dilation_ * (size_ - 1);
  padding_ = next(0, reach);
  zero_ = next(0, 255);
  weightBits_ = next(7, 8);
  require(weightBits_ == 8 ? hasAvx512Vnni() : hasAvx2(), "The processor lacks this convolution");
  require(std::min(height_, width_) + 2 * padding_ > reach, "A convolution's window does not fit");
  rows_ = divideUp(height_ + 2 * padding_ - reach, stride_);
  columns_ = divideUp(width_ + 2 * padding_ - reach, stride_);
  blocks_ = divideUp(outputs_, kBlock);
  runs_ = divideUp(size_ * size_ * channels_, kRun);
  tiles_ = divideUp(rows_ * columns_, kPixels);
  outside_.assign(channels_ + kRun, static_cast<uint8_t>(zero_));
}

std::vector<size_t> Convolution::lengths() const {
  const size_t blocks = blocks_, output = size_t{1} * rows_ * columns_ * outputs_;
  return {size_t{1} * height_ * width_ * channels_, blocks * runs_ * kRunBytes,
          blocks * 2 * kBlock + 1, output, output};
}

size_t Convolution::partsFor(size_t threads) const {
  const size_t tiles = tiles_, round = threads * kMostTilesInPart;
  return std::min(tiles, threads * ((tiles + round - 1) / round));
}

inline __attribute__((always_inline)) const uint8_t* Convolution::tapAt(const uint8_t* input,
                                                                        int row, int column,
                                                                        int down,
                                                                        int across) const {
  const int y = row * stride_ - padding_ + down * dilation_;
  const int x = column * stride_ - padding_ + across * dilation_;
  const bool inside = y >= 0 && y < height_ && x >= 0 && x < width_;
  return inside ? input + (size_t{1} * y * width_ + x) * channels_ : outside_.data();
}

// It may write up to a run of bytes past the window's end.
inline void Convolution::copyWindow(const uint8_t* input, int row, int column, uint8_t* to) const {
  const int top = row * stride_ - padding_, left = column * stride_ - padding_;
  const size_t channels = channels_, line = size_ * channels, pitch = width_ * channels;
  const size_t start = top * pitch + left * channels, end = start + (size_ - 1) * pitch + line;
  const size_t length = height_ * pitch;
  if (dilation_ == 1 && top >= 0 && left >= 0 && left + size_ <= width_ && end + kRun <= length) {
    for (size_t from = start; from < end; from += pitch, to += line)
      copyRuns(to, input + from, line);
    return;
  }
  for (int down = 0; down < size_; ++down) {
    for (int across = 0; across < size_; ++across, to += channels) {
      const uint8_t* from = tapAt(input, row, column, down, across);
      if (from == outside_.data() || from - input + channels + kRun <= length) {
        copyRuns(to, from, channels);
      } else {
        std::memcpy(to, from, channels);
      }
    }
  }
}

void Convolution::run(const Operands& operands, size_t part, size_t parts) const {
  const int first = static_cast<int>(tiles_ * part / parts) * kPixels;
  const int count = static_cast<int>(tiles_ * (part + 1) / parts) * kPixels - first;
  const int pixels = rows_ * columns_;

  // Pixels that are whole runs are read where they are. Otherwise each window is copied to a line.
  const bool inPlace = channels_ % kRun == 0;
  const size_t taps = inPlace ? size_ * size_ : 1;
  const size_t window = size_t{kRun} * runs_;
  std::vector<const uint8_t*> inputs(count * taps);
  const std::unique_ptr<uint8_t[]> lines(inPlace ? nullptr : new uint8_t[count * window + kRun]());
  int row = first / columns_, column = first % columns_;
  for (int i = 0; i < count; ++i) {
    const uint8_t** input = &inputs[i / kPixels * kPixels * taps + i % kPixels];
    if (inPlace) {
      for (int down = 0; down < size_; ++down) {
        for (int across = 0; across < size_; ++across, input += kPixels) {
          *input = tapAt(operands.input, row, column, down, across);
        }
      }
    } else {
      copyWindow(operands.input, row, column, &lines[i * window]);
      *input = &lines[i * window];
    }
    // The last tile is filled with the last pixel.
    if (first + i + 1 < pixels && ++column == columns_) column = 0, ++row;
  }

#ifdef __x86_64__
  const size_t outputs = outputs_, own = std::min(count, pixels - first), at = first * outputs;
  (weightBits_ == 8 ? runWithVnni : runWithAvx2)(
      {inputs.data(), taps, runs_ / taps, own, outputs, operands.weights, operands.scales,
       operands.skip ? operands.skip + at : nullptr, operands.output + at});
#endif
}

}  // namespace kestrel
