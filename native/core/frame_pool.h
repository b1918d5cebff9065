#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/device.h"

namespace kestrel {

// Lends frame memory for copies of foreign frames, so that a steady stream allocates nothing.
class FramePool : public std::enable_shared_from_this<FramePool> {
 public:
  explicit FramePool(std::shared_ptr<Device> device);

  // The memory returns to the pool when its last holder, on any thread, lets go.
  FrameMemory copyOf(const uint8_t* bytes, size_t size);

 private:
  FrameMemory take(size_t size);
  void giveBack(FrameMemory memory);

  std::shared_ptr<Device> device_;
  std::mutex mutex_;
  std::vector<FrameMemory> idle_;  // Oldest first.
};

}  // namespace kestrel
