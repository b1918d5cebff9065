#include "core/backend.h"
#include "cpu/cpu_device.h"

namespace kestrel {

Backend openBackend(std::shared_ptr<ThreadPool> pool) {
  return {std::make_shared<CpuDevice>(std::move(pool)), nullptr};
}

}  // namespace kestrel
