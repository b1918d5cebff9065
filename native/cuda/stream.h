#pragma once

#include <functional>
#include <memory>
#include <type_traits>

#include "cuda/check.h"

namespace kestrel {

// A failure to free cannot be thrown from a destructor. If it matters, the next call reports it.
template <typename Pointer>
using CudaOwned = std::unique_ptr<std::remove_pointer_t<Pointer>, cudaError_t (*)(Pointer)>;

using Stream = CudaOwned<cudaStream_t>;
using GraphExec = CudaOwned<cudaGraphExec_t>;

Stream createStream();

// Records, without running it, what `enqueue` puts on a stream. Null if that cannot be captured.
GraphExec captureGraph(const std::function<bool(cudaStream_t)>& enqueue);

}  // namespace kestrel
