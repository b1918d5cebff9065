// An 8-bit convolution for x64, which also adds a skip, rectifies and rounds. Weights of 8 bits
// need AVX-512 VNNI, and those of 7 need AVX2. lib/graph/packed-weights.ts rounds and packs them.
#pragma once

#include "cpu/operator.h"
#include "cpu/window.h"

namespace kestrel {

// Its inputs are a map with its channels last, the weights, the scales and a skip. The scales are,
// for each block of 16 outputs, their scales and then their biases, and last the scale of the skip.
// The skip is null, or shaped as the output and added to it.
class Convolution : public Operator {
 public:
  // The window's numbers, the output's channels, the input's zero, and the bits of a weight.
  explicit Convolution(Geometry geometry);

  std::vector<size_t> inputLengths() const override;
  std::vector<int64_t> outputShape() const override {
    return {1, window_.rows, window_.columns, outputs_};
  }
  size_t partsFor(size_t threads) const override;
  void run(const Operands& operands, size_t part, size_t parts) const override;

 private:
  // Rows `top` to `bottom` of the padded input, both included.
  const uint8_t* paddedRows(const uint8_t* input, int top, int bottom) const;
  // Copies each window to a line of its own, and points to that.
  void gather(std::vector<const uint8_t*>& windows) const;

  Window window_;
  int outputs_, zero_, weightBits_;
  size_t blocks_, tiles_;
  // A window is read in segments, each `segment_` consecutive bytes at one of these offsets. The
  // kernel reads `length_` bytes of each, or of the line that they are gathered into. Those past
  // the end have weights of 0.
  std::vector<size_t> offsets_;
  size_t segment_, length_, blockBytes_;
  bool gathers_;
};

}  // namespace kestrel
