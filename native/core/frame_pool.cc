#include "core/frame_pool.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace kestrel {
namespace {

constexpr size_t kMostIdle = 8;

}  // namespace

FramePool::FramePool(std::shared_ptr<Device> device) : device_(std::move(device)) {}

FrameMemory FramePool::copyOf(const uint8_t* bytes, size_t size) {
  FrameMemory memory = take(size);
  std::memcpy(memory.host.get(), bytes, size);
  auto onReturn = [pool = weak_from_this(), memory](uint8_t*) mutable {
    if (const auto owner = pool.lock()) owner->giveBack(std::move(memory));
  };
  return {{memory.host.get(), std::move(onReturn)}, memory.device, size};
}

FrameMemory FramePool::take(size_t size) {
  {
    const std::lock_guard lock(mutex_);
    // The newest is the likeliest to be in the processor's cache.
    const auto found = std::find_if(idle_.rbegin(), idle_.rend(),
                                    [size](const FrameMemory& idle) { return idle.size == size; });
    if (found != idle_.rend()) {
      FrameMemory memory = std::move(*found);
      idle_.erase(std::next(found).base());
      return memory;
    }
  }
  return device_->allocateFrame(size);
}

void FramePool::giveBack(FrameMemory memory) {
  const std::lock_guard lock(mutex_);
  if (idle_.size() == kMostIdle) idle_.erase(idle_.begin());
  idle_.push_back(std::move(memory));
}

}  // namespace kestrel
