#pragma once

#include "cpu/ort_table.h"

namespace kestrel {

// The Convolution as the operator `kestrel.Conv` of ONNX Runtime, which runs it on a session's
// threads. Its inputs are the operands, and its attribute is the `geometry`.
struct OrtConvolution : ort::CustomOp {
  static constexpr const char* kDomain = "kestrel";

  OrtConvolution(const ort::Api& api, int threads);

  const ort::Api& api;
  int threads;
};

}  // namespace kestrel
