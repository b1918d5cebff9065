#include "cuda/trt_program.h"

#include <algorithm>
#include <utility>

#include "cuda/trt_log.h"

namespace kestrel {
namespace {

using Context = nvinfer1::IExecutionContext;

bool hasPort(const nvinfer1::ICudaEngine& engine, const Port& port) {
  using nvinfer1::TensorIOMode;
  const char* name = port.name.c_str();
  const TensorIOMode mode = port.isOutput ? TensorIOMode::kOUTPUT : TensorIOMode::kINPUT;
  if (engine.getTensorIOMode(name) != mode) return false;
  const nvinfer1::Dims dims = engine.getTensorShape(name);
  return engine.getTensorDataType(name) == nvinfer1::DataType::kFLOAT &&
         static_cast<size_t>(dims.nbDims) == port.shape.size() &&
         std::equal(port.shape.begin(), port.shape.end(), dims.d);
}

// Contexts are made at first use, which is on the engine's thread.
class TrtProgram : public Program {
 public:
  TrtProgram(std::shared_ptr<CudaDevice> device, std::shared_ptr<nvinfer1::IRuntime> runtime,
             const Bytes& plan, std::vector<Port> ports)
      : Program(std::move(ports)),
        device_(std::move(device)),
        runtime_(std::move(runtime)),
        engine_(
            ownTrt(runtime_->deserializeCudaEngine(plan.data(), plan.size()), "load the plan")) {
    const auto isInPlan = [this](const Port& port) { return hasPort(*engine_, port); };
    checkTrt(static_cast<size_t>(engine_->getNbIOTensors()) == this->ports().size() &&
                 std::all_of(this->ports().begin(), this->ports().end(), isInPlan),
             "find the graph's inputs and outputs in the plan");
  }

  CudaDevice& device() const { return *device_; }

  std::unique_ptr<Context> createContext() const {
    return ownTrt(engine_->createExecutionContext(), "create an execution context");
  }

  Context& sharedContext() {
    if (!sharedContext_) sharedContext_ = createContext();
    return *sharedContext_;
  }

  void enqueue(Context& context, const std::vector<Tensor>& tensors) const {
    for (size_t i = 0; i < tensors.size(); ++i) {
      checkTrt(context.setTensorAddress(ports()[i].name.c_str(), tensors[i].data.get()),
               "bind a tensor");
    }
    checkTrt(context.enqueueV3(device_->stream()), "run the plan");
  }

 private:
  std::shared_ptr<Binding> bindChecked(std::vector<Tensor> tensors, bool repeated) override;

  // Each must outlive those below it.
  std::shared_ptr<CudaDevice> device_;
  std::shared_ptr<nvinfer1::IRuntime> runtime_;
  std::unique_ptr<nvinfer1::ICudaEngine> engine_;
  std::unique_ptr<Context> sharedContext_;
};

// All plain bindings of a program take turns with one context, and so one working memory.
class PlainBinding : public Binding {
 public:
  PlainBinding(std::shared_ptr<TrtProgram> program, std::vector<Tensor> tensors)
      : program_(std::move(program)), tensors_(std::move(tensors)) {}

  void run() override { program_->enqueue(program_->sharedContext(), tensors_); }

 private:
  std::shared_ptr<TrtProgram> program_;
  std::vector<Tensor> tensors_;
};

// A CUDA graph freezes its context's addresses, so each has a context of its own.
class CapturedBinding : public Binding {
 public:
  CapturedBinding(std::shared_ptr<TrtProgram> program, std::vector<Tensor> tensors)
      : program_(std::move(program)), tensors_(std::move(tensors)) {}

  void run() override {
    if (graph_) return KESTREL_CUDA(cudaGraphLaunch(graph_.get(), program_->device().stream()));
    if (context_) return program_->enqueue(*context_, tensors_);

    // The first run does one-off work that must not be captured.
    context_ = program_->createContext();
    program_->enqueue(*context_, tensors_);
    program_->device().finish();
    try {
      graph_ = captureGraph([this](cudaStream_t stream) {
        checkTrt(context_->enqueueV3(stream), "run the plan during capture");
      });
    } catch (const std::runtime_error& error) {
      TrtLog::instance().addNotice(
          "The graph that gives " + program_->ports().back().name +
          " runs more slowly, because it could not be captured as a CUDA graph: " + error.what());
    }
  }

 private:
  std::shared_ptr<TrtProgram> program_;
  std::vector<Tensor> tensors_;
  std::unique_ptr<Context> context_;
  GraphExec graph_{nullptr, cudaGraphExecDestroy};
};

std::shared_ptr<Binding> TrtProgram::bindChecked(std::vector<Tensor> tensors, bool repeated) {
  const auto self = std::static_pointer_cast<TrtProgram>(shared_from_this());
  if (repeated) return std::make_shared<CapturedBinding>(self, std::move(tensors));
  return std::make_shared<PlainBinding>(self, std::move(tensors));
}

}  // namespace

std::shared_ptr<Program> loadTrtProgram(std::shared_ptr<CudaDevice> device,
                                        std::shared_ptr<nvinfer1::IRuntime> runtime,
                                        const Bytes& plan, std::vector<Port> ports) {
  TrtLog::instance().take();
  return std::make_shared<TrtProgram>(std::move(device), std::move(runtime), plan,
                                      std::move(ports));
}

}  // namespace kestrel
