#include "core/backend.h"
#include "cpu/cpu_device.h"

namespace kestrel {

Backend openBackend() {
  return {std::make_shared<CpuDevice>(), nullptr};
}

}  // namespace kestrel
