#include "cuda/cuda_device.h"

#include <cstring>

#include "cuda/crop.h"

namespace kestrel {
namespace {

cudaDeviceProp firstGpu() {
  cudaDeviceProp properties{};
  KESTREL_CUDA(cudaGetDeviceProperties(&properties, 0));
  return properties;
}

}  // namespace

CudaDevice::CudaDevice() : properties_(firstGpu()), stream_(createStream()) {}

// cudaMalloc aligns to 256 bytes, as TensorRT requires of its inputs and outputs.
Tensor CudaDevice::allocateTensor(size_t length) {
  void* address = nullptr;
  KESTREL_CUDA(cudaMalloc(&address, length * sizeof(float)));
  const Tensor tensor{{static_cast<float*>(address), cudaFree}, length};
  KESTREL_CUDA(cudaMemsetAsync(address, 0, length * sizeof(float), stream()));
  return tensor;
}

FrameMemory CudaDevice::allocateFrame(size_t size) {
  void* host = nullptr;
  KESTREL_CUDA(cudaHostAlloc(&host, size + kFrameSlack, cudaHostAllocMapped));
  const std::shared_ptr<uint8_t> bytes(static_cast<uint8_t*>(host), cudaFreeHost);
  std::memset(host, 0, size + kFrameSlack);
  void* device = nullptr;
  KESTREL_CUDA(cudaHostGetDevicePointer(&device, host, 0));
  return {bytes, static_cast<const uint8_t*>(device), size};
}

void CudaDevice::crop(const Image& image, const Sampling& sampling, float* patch) {
  KESTREL_CUDA(launchCrop(image.pixels(), image.layout(), sampling, patch, stream()));
}

void CudaDevice::upload(float* to, const float* host, size_t length) {
  KESTREL_CUDA(cudaMemcpyAsync(to, host, length * sizeof(float), cudaMemcpyHostToDevice, stream()));
}

void CudaDevice::download(float* host, const float* from, size_t length) {
  KESTREL_CUDA(
      cudaMemcpyAsync(host, from, length * sizeof(float), cudaMemcpyDeviceToHost, stream()));
}

void CudaDevice::copy(float* to, const float* from, size_t length) {
  KESTREL_CUDA(
      cudaMemcpyAsync(to, from, length * sizeof(float), cudaMemcpyDeviceToDevice, stream()));
}

void CudaDevice::finish() {
  KESTREL_CUDA(cudaStreamSynchronize(stream()));
}

}  // namespace kestrel
