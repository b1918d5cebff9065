// The TensorRT back end. It keeps to the calls that 8.5 and 10 share, and opens the libraries at
// run time, so that the addon loads, and can say what is missing, on any machine.
#include <NvInfer.h>
#include <NvOnnxParser.h>

#include <string>
#include <utility>

#include "core/backend.h"
#include "core/library.h"
#include "cuda/cuda_device.h"
#include "cuda/trt_log.h"
#include "cuda/trt_program.h"

static_assert(NV_TENSORRT_MAJOR == 10 || (NV_TENSORRT_MAJOR == 8 && NV_TENSORRT_MINOR >= 5),
              "Kestrel needs TensorRT 8.5, 8.6 or 10");

namespace kestrel {
namespace {

using namespace nvinfer1;

constexpr size_t kWorkspaceBytes = size_t{512} << 20;

#if NV_TENSORRT_MAJOR < 10
constexpr uint32_t kNetworkFlags =
    1U << static_cast<uint32_t>(NetworkDefinitionCreationFlag::kEXPLICIT_BATCH);
#else
constexpr uint32_t kNetworkFlags = 0;
#endif

std::string libraryName(const char* stem) {
  return std::string(stem) + ".so." + std::to_string(NV_TENSORRT_MAJOR);
}

template <typename Function>
Function* loadTrtFunction(const char* stem, const char* name) {
  try {
    return loadFunction<Function>(libraryName(stem), name);
  } catch (const Failure& failure) {
    // The loader's message begins with the file that it lacks, which may be one that TensorRT
    // needs.
    if (std::string(failure.what()).rfind("libnvdla_compiler.so", 0) != 0) throw;
    throw Failure(kDlaLibraryMissing, failure.what());
  }
}

#define KESTREL_TRT_FUNCTION(stem, name) loadTrtFunction<decltype(name)>(stem, #name)

ILogger* logger() {
  return &TrtLog::instance();
}

Bytes toBytes(const IHostMemory& memory) {
  const auto* start = static_cast<const uint8_t*>(memory.data());
  return {start, start + memory.size()};
}

// 8.5.2 is 8502, and 10.3.0 is 100300.
std::string tensorRtVersion() {
  const int32_t version = KESTREL_TRT_FUNCTION("libnvinfer", getInferLibVersion)();
  const int32_t major = NV_TENSORRT_MAJOR < 10 ? 1000 : 10000;
  return std::to_string(version / major) + "." + std::to_string(version % major / 100) + "." +
         std::to_string(version % 100);
}

std::unique_ptr<IRuntime> createRuntime() {
  const auto create = KESTREL_TRT_FUNCTION("libnvinfer", createInferRuntime_INTERNAL);
  return ownTrt(static_cast<IRuntime*>(create(logger(), NV_TENSORRT_VERSION)), "start");
}

std::unique_ptr<IBuilder> createBuilder() {
  const auto create = KESTREL_TRT_FUNCTION("libnvinfer", createInferBuilder_INTERNAL);
  return ownTrt(static_cast<IBuilder*>(create(logger(), NV_TENSORRT_VERSION)), "create a builder");
}

// The parser owns the network's weights, so it must be kept until the plan is built.
std::unique_ptr<nvonnxparser::IParser> parse(const Bytes& onnx, INetworkDefinition& network) {
  const auto create = KESTREL_TRT_FUNCTION("libnvonnxparser", createNvOnnxParser_INTERNAL);
  auto parser = ownTrt(
      static_cast<nvonnxparser::IParser*>(create(&network, logger(), NV_ONNX_PARSER_VERSION)),
      "create a parser");
  const bool parsed = parser->parse(onnx.data(), onnx.size());
  for (int i = 0; i < parser->getNbErrors(); ++i) {
    logger()->log(ILogger::Severity::kERROR, parser->getError(i)->desc());
  }
  checkTrt(parsed, "parse the graph");
  return parser;
}

void allowPrecision(IBuilderConfig& config, Precision precision) {
  config.clearFlag(BuilderFlag::kTF32);  // On by default, with only half's ten bits of mantissa.
// Their successor, strong typing, is not in 8.5.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  if (precision != Precision::kFp32) config.setFlag(BuilderFlag::kFP16);
  if (precision == Precision::kInt8) config.setFlag(BuilderFlag::kINT8);
#pragma GCC diagnostic pop
}

// TensorRT 10 has them off already.
void forbidLibraryTactics([[maybe_unused]] IBuilderConfig& config) {
#if NV_TENSORRT_MAJOR < 10
  TacticSources sources = config.getTacticSources();
  for (const auto source :
       {TacticSource::kCUBLAS, TacticSource::kCUBLAS_LT, TacticSource::kCUDNN}) {
    sources &= ~(1U << static_cast<uint32_t>(source));
  }
  checkTrt(config.setTacticSources(sources), "leave out cuDNN and cuBLAS");
#endif
}

// Timings that TensorRT rejects are only a lost short cut.
std::unique_ptr<ITimingCache> attachTimings(IBuilderConfig& config, const Bytes& timings) {
  std::unique_ptr<ITimingCache> cache(config.createTimingCache(timings.data(), timings.size()));
  if (cache && config.setTimingCache(*cache, false)) return cache;
  checkTrt(!timings.empty(), "create a timing cache");
  TrtLog::instance().take();
  return attachTimings(config, {});
}

class TrtPlanner : public Planner {
 public:
  explicit TrtPlanner(std::shared_ptr<CudaDevice> device)
      : device_(std::move(device)), runtime_(createRuntime()) {}

  std::map<std::string, std::string> describe() const override {
    const cudaDeviceProp& gpu = device_->properties();
    return {
        {"name", gpu.name},
        {"computeCapability", std::to_string(gpu.major) + "." + std::to_string(gpu.minor)},
        {"multiprocessors", std::to_string(gpu.multiProcessorCount)},
        {"cuda",
         std::to_string(CUDART_VERSION / 1000) + "." + std::to_string(CUDART_VERSION % 1000 / 10)},
        {"tensorrt", tensorRtVersion()},
    };
  }

  Built build(const Bytes& onnx, Precision precision, const Bytes& timings,
              bool libraryTactics) override {
    TrtLog::instance().take();
    std::unique_ptr<ITimingCache> cache;  // It must outlive the builder.
    const auto builder = createBuilder();
    const auto network = ownTrt(builder->createNetworkV2(kNetworkFlags), "create a network");
    const auto parser = parse(onnx, *network);
    const auto config = ownTrt(builder->createBuilderConfig(), "configure the builder");
    config->setMemoryPoolLimit(MemoryPoolType::kWORKSPACE, kWorkspaceBytes);
    allowPrecision(*config, precision);
    if (!libraryTactics) forbidLibraryTactics(*config);
    cache = attachTimings(*config, timings);
    const auto plan = ownTrt(builder->buildSerializedNetwork(*network, *config), "build the plan");
    return {toBytes(*plan), toBytes(*ownTrt(cache->serialize(), "save its timings"))};
  }

  std::shared_ptr<Program> load(const Bytes& plan, std::vector<Port> ports) override {
    return loadTrtProgram(device_, runtime_, plan, std::move(ports));
  }

  std::vector<std::string> takeNotices() override { return TrtLog::instance().takeNotices(); }

 private:
  std::shared_ptr<CudaDevice> device_;
  std::shared_ptr<IRuntime> runtime_;
};

}  // namespace

Backend openBackend(std::shared_ptr<ThreadPool>) {
  const auto device = std::make_shared<CudaDevice>();
  return {device, std::make_shared<TrtPlanner>(device)};
}

}  // namespace kestrel
