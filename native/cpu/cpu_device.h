#pragma once

#include "core/device.h"
#include "core/thread_pool.h"

namespace kestrel {

// Ordinary memory. Every operation has finished when it returns.
class CpuDevice : public Device {
 public:
  explicit CpuDevice(std::shared_ptr<ThreadPool> pool = std::make_shared<ThreadPool>(1))
      : pool_(std::move(pool)) {}

  Tensor allocateTensor(size_t length) override;
  FrameMemory allocateFrame(size_t size) override;
  void crop(const Image& image, const Sampling& sampling, float* patch) override;
  void upload(float* to, const float* host, size_t length) override;
  void download(float* host, const float* from, size_t length) override;
  void copy(float* to, const float* from, size_t length) override;
  void finish() override {}

 private:
  std::shared_ptr<ThreadPool> pool_;
};

}  // namespace kestrel
