#include "cuda/stream.h"

#include <exception>

namespace kestrel {

Stream createStream() {
  cudaStream_t stream = nullptr;
  KESTREL_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

GraphExec captureGraph(const std::function<void(cudaStream_t)>& enqueue) {
  // Not the engine's stream: another thread may zero a new tensor there at any moment.
  const Stream stream = createStream();
  KESTREL_CUDA(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeThreadLocal));
  std::exception_ptr failure;
  try {
    enqueue(stream.get());
  } catch (...) {
    failure = std::current_exception();  // The capture must still be ended.
  }
  cudaGraph_t captured = nullptr;
  const cudaError_t ended = cudaStreamEndCapture(stream.get(), &captured);
  const CudaOwned<cudaGraph_t> graph(ended == cudaSuccess ? captured : nullptr, cudaGraphDestroy);
  if (failure) std::rethrow_exception(failure);
  checkCuda(ended, "cudaStreamEndCapture");

  cudaGraphExec_t exec = nullptr;
  KESTREL_CUDA(cudaGraphInstantiateWithFlags(&exec, graph.get(), 0));
  return {exec, cudaGraphExecDestroy};
}

}  // namespace kestrel
