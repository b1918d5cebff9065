#include "cpu/max_pool.h"

#include "cpu/vectorised.h"

namespace kestrel {
namespace {

KESTREL_VECTORISED void raise(uint8_t* __restrict line, const uint8_t* __restrict to,
                              size_t length) {
  for (size_t i = 0; i < length; ++i) line[i] = std::max(line[i], to[i]);
}

}  // namespace

// Whole rows are compared, first down and then across, so that the loops are long.
void MaxPool::run(const Operands& operands, size_t part, size_t parts) const {
  const Window& w = window_;
  const size_t channels = w.channels;
  std::vector<uint8_t> down(w.paddedRowLength()), across(down.size() - (w.span() - 1) * channels);
  const Slice rows(w.rows, part, parts);
  uint8_t* output = static_cast<uint8_t*>(operands.output) + rows.first * channels * w.columns;
  for (int row = rows.first; row < rows.end; ++row) {
    for (auto* line : {&down, &across}) std::fill(line->begin(), line->end(), 0);
    for (int tap = 0; tap < w.size; ++tap) {
      const int y = row * w.stride - w.padding + tap * w.dilation;
      if (y < 0 || y >= w.height) continue;
      raise(&down[w.padding * channels],
            static_cast<const uint8_t*>(operands.inputs[0]) + y * w.rowLength(), w.rowLength());
    }
    for (int tap = 0; tap < w.size; ++tap) {
      raise(across.data(), &down[tap * w.dilation * channels], across.size());
    }
    for (int column = 0; column < w.columns; ++column) {
      output = std::copy_n(&across[column * w.stride * channels], channels, output);
    }
  }
}

}  // namespace kestrel
