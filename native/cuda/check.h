#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

#include "core/failure.h"

namespace kestrel {

inline void checkCuda(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  const std::string text = call;
  const std::string message = "CUDA: " + text.substr(0, text.find('(')) + " gave " +
                              cudaGetErrorName(status) + " (" + cudaGetErrorString(status) + ")";
  switch (status) {
    case cudaErrorMemoryAllocation:
      throw Failure(kOutOfMemory, message);
    case cudaErrorInsufficientDriver:
    case cudaErrorNoDevice:
    case cudaErrorStubLibrary:
    case cudaErrorNotSupported:
    case cudaErrorInitializationError:
      throw Failure(kNoGpu, message);
    default:
      throw std::runtime_error(message);
  }
}

}  // namespace kestrel

#define KESTREL_CUDA(call) ::kestrel::checkCuda(call, #call)
