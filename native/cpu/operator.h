#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/require.h"
#include "core/slice.h"

namespace kestrel {

// The numbers that size an operator, each checked as it is read. Throws std::invalid_argument.
class Geometry {
 public:
  explicit Geometry(std::vector<int64_t> numbers) : numbers_(std::move(numbers)) {}

  int next(int64_t lowest, int64_t highest) {
    require(read_ < numbers_.size() && numbers_[read_] >= lowest && numbers_[read_] <= highest,
            "An operator's geometry is out of range");
    return static_cast<int>(numbers_[read_++]);
  }
  int side() { return next(1, 4096); }
  int channels() { return next(1, 8192); }
  int window() { return next(1, 16); }

 private:
  std::vector<int64_t> numbers_;
  size_t read_ = 0;
};

// One of the engine's own graph operators. lib/graph/fused.ts makes their nodes.
class Operator {
 public:
  struct Operands {
    std::array<const void*, 4> inputs;
    void* output;
  };

  virtual ~Operator() = default;

  // The number of values in each input.
  virtual std::vector<size_t> inputLengths() const = 0;
  virtual std::vector<int64_t> outputShape() const = 0;

  // The work is done in parts, which may run at the same time. Their number changes no result.
  virtual size_t partsFor(size_t threads) const { return 2 * threads; }
  virtual void run(const Operands& operands, size_t part, size_t parts) const = 0;
};

}  // namespace kestrel
