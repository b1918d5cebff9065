#pragma once

#include <memory>
#include <vector>

#include "core/thread_pool.h"
#include "cpu/operator.h"
#include "cpu/ort_table.h"

namespace kestrel {

// A kind of Operator as ONNX Runtime sees it. Its nodes have one attribute, `geometry`.
struct OrtOperator : ort::CustomOp {
  static constexpr const char* kDomain = "kestrel";

  struct Kind {
    const char* name;
    std::unique_ptr<Operator> (*make)(Geometry);
    // Inputs after the `required` ones may be left out.
    std::vector<int> inputTypes;
    size_t required;
    int outputType;
  };

  // One of each kind. They run on `pool`, and not on a session's threads.
  static std::vector<OrtOperator> all(const ort::Api& api, ThreadPool& pool);
  OrtOperator(Kind kind, const ort::Api& api, ThreadPool& pool);

  Kind kind;
  const ort::Api& api;
  ThreadPool& pool;
};

}  // namespace kestrel
