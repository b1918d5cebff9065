#include "cpu/cpu_device.h"

#include <algorithm>
#include <cstdlib>
#include <new>

#include "cpu/crop.h"

namespace kestrel {
namespace {

constexpr size_t kCacheLine = 64;

// calloc, unlike an aligned allocation and a fill, leaves large blocks untouched until used.
template <typename T>
std::shared_ptr<T> zeros(size_t count) {
  size_t space = count * sizeof(T) + kCacheLine;
  void* start = std::calloc(space, 1);
  if (!start) throw std::bad_alloc();
  const std::shared_ptr<void> block(start, std::free);
  return {block, static_cast<T*>(std::align(kCacheLine, count * sizeof(T), start, space))};
}

}  // namespace

Tensor CpuDevice::allocateTensor(size_t length) {
  return {zeros<float>(length), length};
}

FrameMemory CpuDevice::allocateFrame(size_t size) {
  const auto bytes = zeros<uint8_t>(size + kFrameSlack);
  return {bytes, bytes.get(), size};
}

void CpuDevice::crop(const Image& image, const Sampling& sampling, float* patch) {
  const size_t parts = 3 * pool_->threads();
  pool_->run(parts, [&](size_t part) {
    cropOnCpu(image.pixels(), image.layout(), sampling, patch, part, parts);
  });
}

void CpuDevice::upload(float* to, const float* host, size_t length) {
  std::copy_n(host, length, to);
}

void CpuDevice::download(float* host, const float* from, size_t length) {
  std::copy_n(from, length, host);
}

void CpuDevice::copy(float* to, const float* from, size_t length) {
  std::copy_n(from, length, to);
}

}  // namespace kestrel
