#include "cpu/convolution.h"

#include <cstring>

#include "cpu/convolution_kernels.h"
#include "cpu/features.h"

namespace kestrel {
namespace {

using namespace convolution;

// Few enough for their inputs to stay in the cache while each block passes over them.
constexpr size_t kMostTilesInPart = 14;

size_t divideUp(size_t count, size_t size) {
  return (count + size - 1) / size;
}

// At least `length` bytes, and a run more for the copies and reads that overshoot.
uint8_t* roomIn(std::vector<uint8_t>& scratch, size_t length) {
  if (scratch.size() < length + kRun) scratch.resize(length + kRun);
  return scratch.data();
}

}  // namespace

Convolution::Convolution(Geometry geometry)
    : window_(geometry),
      outputs_(geometry.channels()),
      zero_(geometry.next(0, 255)),
      weightBits_(geometry.next(7, 8)),
      blocks_(divideUp(outputs_, kBlock)),
      tiles_(divideUp(window_.rows * window_.columns, kPixels)) {
  const bool vnni = weightBits_ == 8;
  require(vnni ? hasAvx512Vnni() : hasAvx2(), "The processor lacks this convolution");
  const Window& w = window_;
  const size_t channels = w.channels, taps = w.dilation == 1 ? w.size : 1;
  for (int down = 0; down < w.size; ++down) {
    for (int across = 0; across < w.size; across += taps) {
      offsets_.push_back(w.dilation * (down * w.paddedRowLength() + across * channels));
    }
  }
  segment_ = taps * channels;
  gathers_ = !vnni && segment_ % kRun != 0 && offsets_.size() > 1;
  const size_t unit = vnni ? kStep : kRun;
  length_ = unit * divideUp(gathers_ ? offsets_.size() * segment_ : segment_, unit);
  blockBytes_ = (gathers_ ? 1 : offsets_.size()) * length_ / unit * (vnni ? kRowBytes : kRunBytes);
}

std::vector<size_t> Convolution::inputLengths() const {
  return {window_.inputLength(), blocks_ * blockBytes_, blocks_ * 2 * kBlock + 1,
          size_t{1} * window_.rows * window_.columns * outputs_};
}

size_t Convolution::partsFor(size_t threads) const {
  // A thread that is ahead can take the second part of another's.
  return std::min(tiles_,
                  threads * std::max<size_t>(2, divideUp(tiles_, threads * kMostTilesInPart)));
}

const uint8_t* Convolution::paddedRows(const uint8_t* input, int top, int bottom) const {
  const Window& w = window_;
  const size_t row = w.rowLength(), margin = size_t{1} * w.padding * w.channels;
  if (w.padding == 0 && length_ == segment_) return input + top * row;
  thread_local std::vector<uint8_t> scratch;
  uint8_t* const rows = roomIn(scratch, (bottom - top + 1) * w.paddedRowLength());
  uint8_t* to = rows;
  for (int y = top - w.padding; y <= bottom - w.padding; ++y) {
    to = std::fill_n(to, margin, zero_);
    to = y >= 0 && y < w.height ? std::copy_n(input + y * row, row, to)
                                : std::fill_n(to, row, zero_);
    to = std::fill_n(to, margin, zero_);
  }
  return rows;
}

void Convolution::gather(std::vector<const uint8_t*>& windows) const {
  thread_local std::vector<uint8_t> scratch;
  uint8_t* line = roomIn(scratch, windows.size() * length_);
  const size_t segment = segment_;
  for (const uint8_t*& window : windows) {
    uint8_t* to = line;
    for (const size_t offset : offsets_) {
      // Whole runs are quicker to copy than a call to memcpy is.
      for (size_t at = 0; at < segment; at += kRun)
        std::memcpy(to + at, window + offset + at, kRun);
      to += segment;
    }
    window = line;
    line += length_;
  }
}

void Convolution::run(const Operands& operands, size_t part, size_t parts) const {
  const Window& w = window_;
  const Slice tiles(tiles_, part, parts);
  const int first = tiles.first * kPixels, end = std::min(tiles.end * kPixels, w.rows * w.columns);
  const uint8_t* row =
      paddedRows(static_cast<const uint8_t*>(operands.inputs[0]), first / w.columns * w.stride,
                 (end - 1) / w.columns * w.stride + w.span() - 1);

  std::vector<const uint8_t*> windows((tiles.end - tiles.first) * kPixels);
  const size_t down = w.stride * w.paddedRowLength(), across = size_t{1} * w.stride * w.channels;
  for (int i = 0, column = first % w.columns; i < end - first; ++i, ++column) {
    if (column == w.columns) column = 0, row += down;
    windows[i] = row + column * across;
  }
  // The last tile is filled with the last pixel.
  std::fill(windows.begin() + (end - first), windows.end(), windows[end - first - 1]);
  if (gathers_) gather(windows);

#ifdef __x86_64__
  const size_t outputs = outputs_, at = first * outputs;
  const auto* skip = static_cast<const uint8_t*>(operands.inputs[3]);
  (weightBits_ == 8 ? runWithVnni : runWithAvx2)(
      {windows.data(), offsets_.data(), gathers_ ? 1 : offsets_.size(), length_,
       static_cast<size_t>(end - first), outputs, blockBytes_,
       static_cast<const int8_t*>(operands.inputs[1]),
       static_cast<const float*>(operands.inputs[2]), skip ? skip + at : nullptr,
       static_cast<uint8_t*>(operands.output) + at});
#endif
}

}  // namespace kestrel
