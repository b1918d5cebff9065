#include "cuda/stream.h"

namespace kestrel {

Stream createStream() {
  cudaStream_t stream = nullptr;
  KESTREL_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

GraphExec captureGraph(const std::function<bool(cudaStream_t)>& enqueue) {
  // Not the engine's stream: another thread may zero a new tensor there at any moment.
  const Stream stream = createStream();
  KESTREL_CUDA(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeThreadLocal));
  const bool enqueued = enqueue(stream.get());
  cudaGraph_t captured = nullptr;
  const bool ended = cudaStreamEndCapture(stream.get(), &captured) == cudaSuccess;
  const CudaOwned<cudaGraph_t> graph(ended ? captured : nullptr, cudaGraphDestroy);

  cudaGraphExec_t exec = nullptr;
  const bool usable =
      enqueued && graph && cudaGraphInstantiateWithFlags(&exec, graph.get(), 0) == cudaSuccess;
  return {usable ? exec : nullptr, cudaGraphExecDestroy};
}

}  // namespace kestrel
