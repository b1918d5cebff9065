// An 8-bit convolution for x64, which also adds a skip, rectifies and rounds. Weights of 8 bits
// need AVX-512 VNNI, and those of 7 need AVX2. lib/graph/packed-weights.ts rounds and packs them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kestrel {

class Convolution {
 public:
  // Maps have their channels last. `skip` is null, or shaped as the output and added to it.
  struct Operands {
    const uint8_t* input;
    const int8_t* weights;
    // For each block of 16 outputs, their scales and then their biases. Last, the scale of `skip`.
    const float* scales;
    const uint8_t* skip;
    uint8_t* output;
  };

  // In the order of the members from `height_` to `weightBits_`. Throws std::invalid_argument.
  explicit Convolution(const std::vector<int64_t>& geometry);

  std::vector<int64_t> outputShape() const { return {1, rows_, columns_, outputs_}; }
  // The number of values in each operand, in order.
  std::vector<size_t> lengths() const;

  // The work is done in parts, which may run at the same time. Their number changes no result.
  size_t partsFor(size_t threads) const;
  void run(const Operands& operands, size_t part, size_t parts) const;

 private:
  // The input's pixel under a tap of an output pixel's window, or the padding.
  const uint8_t* tapAt(const uint8_t* input, int row, int column, int down, int across) const;
  void copyWindow(const uint8_t* input, int row, int column, uint8_t* to) const;

  int height_, width_, channels_, outputs_, size_, stride_, dilation_, padding_, zero_, weightBits_;
  int rows_, columns_, blocks_, runs_, tiles_;
  std::vector<uint8_t> outside_;
};

}  // namespace kestrel
