// Checks the CUDA device against the CPU's. It needs a GPU, but neither Node nor TensorRT.
#include <cstdio>
#include <stdexcept>

#include "core/batch.h"
#include "cpu/cpu_device.h"
#include "cuda/cuda_device.h"
#include "test/crop_cases.h"

namespace kestrel {
namespace {

constexpr int kCrops = 500;

void expect(bool condition, const char* what) {
  if (!condition) throw std::runtime_error(what);
}

std::vector<float> cropOn(Device& device, const CropCases::Case& crop) {
  const Tensor patch = device.allocateTensor(crop.patchLength());
  Batch batch;
  batch.crop(crop.imageOn(device), crop.sampling, patch);
  batch.read(patch, 0, patch.length);
  return batch.execute(device)[0];
}

void checkCrops(CudaDevice& gpu) {
  CpuDevice cpu;
  CropCases cases;
  float worst = 0;
  for (int i = 0; i < kCrops; ++i) {
    const CropCases::Case crop = cases.next();
    worst = std::max(worst, largestDifference(cropOn(gpu, crop), cropOn(cpu, crop)));
  }
  std::printf("%d crops differ from the CPU's by at most %g grey levels\n", kCrops, worst);
  expect(worst <= kCropTolerance, "the crops disagree");
}

void checkCopies(CudaDevice& gpu) {
  const Tensor first = gpu.allocateTensor(4), second = gpu.allocateTensor(4);
  Batch batch;
  batch.write(first, 1, {1, 2, 3});
  batch.copy(first, 2, second, 1, 2);
  batch.read(second, 0, 4);
  expect(batch.execute(gpu)[0] == Batch::Values{0, 2, 3, 0}, "a write, copy or read went wrong");
}

void checkCapture(CudaDevice& gpu) {
  const Tensor from = gpu.allocateTensor(1), to = gpu.allocateTensor(1);
  const GraphExec graph = captureGraph([&](cudaStream_t stream) {
    return cudaMemcpyAsync(to.data.get(), from.data.get(), sizeof(float), cudaMemcpyDeviceToDevice,
                           stream) == cudaSuccess;
  });
  expect(graph != nullptr, "a copy could not be captured as a CUDA graph");
  expect(!captureGraph([](cudaStream_t) { return false; }), "a failed capture gave a graph");
  for (const float value : {1.0f, 2.0f}) {
    float result = 0;
    gpu.upload(from.data.get(), &value, 1);
    KESTREL_CUDA(cudaGraphLaunch(graph.get(), gpu.stream()));
    gpu.download(&result, to.data.get(), 1);
    gpu.finish();
    expect(result == value, "a CUDA graph did not see its new input");
  }
}

}  // namespace
}  // namespace kestrel

int main() {
  try {
    kestrel::CudaDevice gpu;
    std::printf("%s\n", gpu.properties().name);
    kestrel::checkCrops(gpu);
    kestrel::checkCopies(gpu);
    kestrel::checkCapture(gpu);
    std::puts("passed");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "failed: %s\n", error.what());
    return 1;
  }
}
