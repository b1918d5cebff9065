#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace kestrel {

inline void checkCuda(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  const std::string text = call;
  throw std::runtime_error("CUDA: " + text.substr(0, text.find('(')) + " gave " +
                           cudaGetErrorName(status) + " (" + cudaGetErrorString(status) + ")");
}

}  // namespace kestrel

#define KESTREL_CUDA(call) ::kestrel::checkCuda(call, #call)
