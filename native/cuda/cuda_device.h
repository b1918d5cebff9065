#pragma once

#include "core/device.h"
#include "cuda/stream.h"

namespace kestrel {

// The first GPU, and one stream on it. Tensors are in device memory. Frames are in mapped pinned
// memory, which the crop reads where the host wrote it.
class CudaDevice : public Device {
 public:
  // Throws if there is no GPU to use.
  CudaDevice();

  const cudaDeviceProp& properties() const { return properties_; }
  cudaStream_t stream() const { return stream_.get(); }

  Tensor allocateTensor(size_t length) override;
  FrameMemory allocateFrame(size_t size) override;
  void crop(const Image& image, const Sampling& sampling, float* patch) override;
  void upload(float* to, const float* host, size_t length) override;
  void download(float* host, const float* from, size_t length) override;
  void copy(float* to, const float* from, size_t length) override;
  void finish() override;

 private:
  cudaDeviceProp properties_;
  Stream stream_;
};

}  // namespace kestrel
