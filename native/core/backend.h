#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/device.h"
#include "core/program.h"
#include "core/thread_pool.h"

namespace kestrel {

using Bytes = std::vector<uint8_t>;

enum class Precision { kFp32, kFp16, kInt8 };

// Compiles graphs ahead of time for one GPU, into plans that can be kept on disk.
class Planner {
 public:
  struct Built {
    Bytes plan;
    Bytes timings;  // What was measured so far; it shortens later builds.
  };

  virtual ~Planner() = default;
  // The GPU and the library versions, by name.
  virtual std::map<std::string, std::string> describe() const = 0;
  // `libraryTactics` allows cuDNN and cuBLAS, which cost memory and time whenever the plan loads.
  virtual Built build(const Bytes& onnx, Precision precision, const Bytes& timings,
                      bool libraryTactics) = 0;
  virtual std::shared_ptr<Program> load(const Bytes& plan, std::vector<Port> ports) = 0;
  // What has cost speed since the last call, such as a CUDA graph that could not be captured.
  virtual std::vector<std::string> takeNotices() = 0;
};

struct Backend {
  std::shared_ptr<Device> device;
  std::shared_ptr<Planner> planner;  // Null on the CPU.
};

// Each addon links one definition of this. It throws if the back end cannot be used.
// Only the CPU's has a use for the pool.
Backend openBackend(std::shared_ptr<ThreadPool> pool);

}  // namespace kestrel
