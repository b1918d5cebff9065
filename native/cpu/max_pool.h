#pragma once

#include "cpu/operator.h"
#include "cpu/window.h"

namespace kestrel {

// Of a map of bytes with its channels last.
class MaxPool : public Operator {
 public:
  explicit MaxPool(Geometry geometry) : window_(geometry) {}

  std::vector<size_t> inputLengths() const override { return {window_.inputLength()}; }
  std::vector<int64_t> outputShape() const override {
    return {1, window_.rows, window_.columns, window_.channels};
  }
  void run(const Operands& operands, size_t part, size_t parts) const override;

 private:
  Window window_;
};

}  // namespace kestrel
