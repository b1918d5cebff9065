#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/program.h"
#include "cpu/ort_operator.h"
#include "cpu/ort_table.h"

namespace kestrel {

// ONNX Runtime, which compiles graphs for tensors in ordinary memory.
class Ort : public std::enable_shared_from_this<Ort> {
 public:
  Ort(const std::string& library, std::shared_ptr<ThreadPool> pool);

  // A `threaded` program has threads of its own for the library's operators.
  std::shared_ptr<Program> compile(const std::vector<uint8_t>& onnx, std::vector<Port> ports,
                                   bool threaded);

 private:
  template <typename T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;
  class Session;
  class BoundSession;

  void check(OrtStatus* status) const;
  // Calls a function that hands back a new object through its last parameter.
  template <typename T, typename Create, typename... Arguments>
  Owned<T> make(void (*release)(T*), Create create, Arguments... arguments) const;
  void shareOneArena() const;

  ort::Api api_;
  std::shared_ptr<ThreadPool> pool_;
  std::vector<OrtOperator> operators_;
  Owned<OrtEnv> environment_;
  Owned<OrtMemoryInfo> memory_;
  Owned<OrtCustomOpDomain> domain_;
};

}  // namespace kestrel
