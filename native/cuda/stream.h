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

// Records, without running it, what `enqueue` puts on a stream. Throws if that cannot be captured,
// or if `enqueue` does; the engine's stream is good either way.
GraphExec captureGraph(const std::function<void(cudaStream_t)>& enqueue);

}  // namespace kestrel
