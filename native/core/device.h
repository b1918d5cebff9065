// The seam between the engine and a back end.
#pragma once

#include <cstddef>
#include <memory>

#include "core/image.h"
#include "core/sampler.h"

namespace kestrel {

inline constexpr size_t kMaxTensorLength = size_t{1} << 29;

// Floats in a device's memory. Copies share the memory, which lasts as long as any of them.
struct Tensor {
  std::shared_ptr<float> data;
  size_t length = 0;
};

// Memory, and the operations on it that are not graphs. Any thread may allocate; the other calls
// come from one thread, take effect in order, and need not have finished until finish() returns.
class Device {
 public:
  virtual ~Device() = default;

  // Both kinds of memory start as zeros.
  virtual Tensor allocateTensor(size_t length) = 0;
  virtual FrameMemory allocateFrame(size_t size) = 0;

  virtual void crop(const Image& image, const Sampling& sampling, float* patch) = 0;
  virtual void upload(float* to, const float* host, size_t length) = 0;
  virtual void download(float* host, const float* from, size_t length) = 0;
  virtual void copy(float* to, const float* from, size_t length) = 0;
  virtual void finish() = 0;
};

}  // namespace kestrel
