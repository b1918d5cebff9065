// Between planes of floats and maps of bytes with their channels last, each in one pass.
#pragma once

#include "cpu/operator.h"

namespace kestrel {

// Normalises an RGB picture, halves it up to twice by averaging, and rounds it. The second input is
// the three means, the three gains, and the step and zero of the bytes.
class QuantiseImage : public Operator {
 public:
  // The output's height and width, and the number of halvings.
  explicit QuantiseImage(Geometry geometry);

  std::vector<size_t> inputLengths() const override;
  std::vector<int64_t> outputShape() const override { return {1, height_, width_, 3}; }
  void run(const Operands& operands, size_t part, size_t parts) const override;

 private:
  int height_, width_, halvings_;
};

// The second input is the step and zero of the bytes.
class Dequantise : public Operator {
 public:
  // Height, width and channels.
  explicit Dequantise(Geometry geometry);

  std::vector<size_t> inputLengths() const override;
  std::vector<int64_t> outputShape() const override { return {1, channels_, height_, width_}; }
  void run(const Operands& operands, size_t part, size_t parts) const override;

 private:
  int height_, width_, channels_;
};

}  // namespace kestrel
