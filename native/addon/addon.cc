// The addon's one class. It converts and schedules; lib/runtime/native.ts is its typed face.
#include <malloc.h>
#include <napi.h>

#include <chrono>
#include <memory>
#include <utility>

#include "addon/convert.h"
#include "addon/handle.h"
#include "addon/mailbox.h"
#include "core/frame_pool.h"
#include "core/require.h"
#include "cpu/crop.h"
#include "cpu/features.h"
#include "cpu/ort.h"
#include "cpu/staged.h"
#include "cpu/thumbnail.h"

namespace kestrel {
namespace {

using Napi::CallbackInfo;
using Reply = Mailbox::Reply;

constexpr size_t kMaxThreads = 1024;
constexpr size_t kBytesWorthTrimming = size_t{2} << 20;
constexpr std::chrono::seconds kPatienceAtExit{10};

// What jobs share. It is made on the compiler's thread, because starting CUDA takes a while.
struct Parts {
  Backend backend;
  std::shared_ptr<Ort> ort;
  std::shared_ptr<FramePool> pool;
  std::shared_ptr<ThreadPool> threads;
};

Reply replyWithProgram(std::shared_ptr<Program> program, Bytes& source) {
  // Compiling frees several copies of the weights, which glibc would keep.
  const bool isLarge = std::exchange(source, {}).size() > kBytesWorthTrimming;
  if (isLarge) malloc_trim(0);
  return [program = std::move(program)](Napi::Env env) { return wrap(env, program); };
}

class Engine : public Napi::ObjectWrap<Engine> {
 public:
  static Napi::Function define(Napi::Env env) {
    return DefineClass(env, "Engine",
                       {
                           method<&Engine::open>("open"),
                           method<&Engine::createTensor>("createTensor"),
                           method<&Engine::createFrame>("createFrame"),
                           method<&Engine::copyFrame>("copyFrame"),
                           method<&Engine::withLevels>("withLevels"),
                           method<&Engine::cropOnHost>("cropOnHost"),
                           method<&Engine::thumbnail>("thumbnail"),
                           method<&Engine::compileOnCpu>("compileOnCpu"),
                           method<&Engine::buildPlan>("buildPlan"),
                           method<&Engine::loadPlan>("loadPlan"),
                           method<&Engine::takeNotices>("takeNotices"),
                           method<&Engine::bind>("bind"),
                           method<&Engine::submit>("submit"),
                           method<&Engine::release>("release"),
                           method<&Engine::halt>("halt"),
                           method<&Engine::close>("close"),
                       });
  }

  explicit Engine(const CallbackInfo& info) : ObjectWrap(info) {
    translatingErrors(Env(), [this] {
      runner_ = std::make_unique<Worker>("kestrel-run");
      compiler_ = std::make_unique<Worker>("kestrel-compile");
      return Env().Undefined();
    });
    mailbox_ = Mailbox::open(Env());
  }
  ~Engine() override { mailbox_->close(); }

 private:
  using Method = Napi::Value (Engine::*)(const CallbackInfo&);

  template <Method kMethod>
  Napi::Value guarded(const CallbackInfo& info) {
    return translatingErrors(info.Env(), [&] {
      require(runner_ != nullptr, "The engine is closed");
      return (this->*kMethod)(info);
    });
  }

  template <Method kMethod>
  static PropertyDescriptor method(const char* name) {
    return InstanceMethod<&Engine::guarded<kMethod>>(name);
  }

  const Parts& parts() const {
    require(parts_->ort != nullptr, "The engine is not open");
    return *parts_;
  }

  std::shared_ptr<Planner> planner() const {
    require(parts().backend.planner != nullptr, "Only the TensorRT addon has plans");
    return parts().backend.planner;
  }

  Napi::Value open(const CallbackInfo& info) {
    const std::string library = info[0].As<Napi::String>();
    const auto threads = toCount(info[1], "threads", 1, kMaxThreads);
    return mailbox_->ask(Env(), *compiler_, [library, threads, slot = parts_]() -> Reply {
      const auto pool = std::make_shared<ThreadPool>(threads);
      const Backend backend = openBackend(pool);
      const Parts opened{backend, std::make_shared<Ort>(library, pool),
                         std::make_shared<FramePool>(backend.device), pool};
      return [slot, opened](Napi::Env env) -> Napi::Value {
        *slot = opened;
        if (!opened.backend.planner) return env.Undefined();
        auto facts = Napi::Object::New(env);
        for (const auto& [key, value] : opened.backend.planner->describe()) facts.Set(key, value);
        return facts;
      };
    });
  }

  Napi::Value createTensor(const CallbackInfo& info) {
    const size_t length = toCount(info[0], "length", 1, kMaxTensorLength);
    return wrap(Env(), parts().backend.device->allocateTensor(length));
  }

  Napi::Value createFrame(const CallbackInfo& info) {
    const size_t size = toCount(info[1], "size", 1, kMaxImageBytes);
    const Image image(parts().backend.device->allocateFrame(size), toLayout(info[0]));
    // The buffer has a share of its own, so neither side can free what the other is using.
    using Share = std::shared_ptr<uint8_t>;
    const Share& bytes = image.memory().host;
    const auto onCollected = [](Napi::Env, void*, Share* share) { delete share; };
    auto frame = Napi::Object::New(Env());
    frame.Set("buffer",
              Napi::ArrayBuffer::New(Env(), bytes.get(), size, onCollected, new Share(bytes)));
    frame.Set("image", wrap(Env(), image));
    return frame;
  }

  Napi::Value copyFrame(const CallbackInfo& info) {
    const FrameLayout layout = toLayout(info[0]);
    const size_t size = toCount(info[1], "size", 1, kMaxImageBytes);
    const Napi::Uint8Array data = toByteArray(info[2]);
    require(size <= data.ElementLength(), "The frame's data is too short");
    return wrap(Env(), Image(parts().pool->copyOf(data.Data(), size), layout));
  }

  Napi::Value withLevels(const CallbackInfo& info) {
    const Image image = unwrap<Image>(info[0]);
    const Napi::Uint8Array levels = toByteArray(info[1]);
    require(levels.ElementLength() == kLevelCount, "A table of levels has 65536 entries");
    return wrap(Env(), Image(image.memory(), image.layout(),
                             parts().pool->copyOf(levels.Data(), kLevelCount)));
  }

  Napi::Value cropOnHost(const CallbackInfo& info) {
    const Sampling sampling = toSampling(info[1].As<Napi::Object>());
    const Image image = unwrap<Image>(info[0]);
    auto patch = toFloatArray(info[2]);
    require(patch.ElementLength() == sampling.patchLength(), "The array does not fit the crop");
    cropOnCpu(image.hostPixels(), image.layout(), sampling, patch.Data());
    return Env().Undefined();
  }

  Napi::Value thumbnail(const CallbackInfo& info) {
    const size_t side = toCount(info[1], "side", 1, kMaxPatchSide);
    const Image image = unwrap<Image>(info[0]);
    auto pixels = toFloatArray(info[2]);
    require(pixels.ElementLength() == 3 * side * side, "The array does not fit the thumbnail");
    thumbnailOnCpu(image.hostPixels(), image.layout(), static_cast<int>(side), pixels.Data());
    return Env().Undefined();
  }

  Napi::Value compileOnCpu(const CallbackInfo& info) {
    return mailbox_->ask(
        Env(), *compiler_,
        [parts = parts(), onnx = toBytes(info[0]), ports = toVector(info[1], toPort),
         threaded = info[2].ToBoolean().Value()]() mutable {
          auto program = parts.ort->compile(onnx, ports, threaded);
          if (parts.backend.planner) program = stageThroughHost(program, parts.backend.device);
          return replyWithProgram(program, onnx);
        });
  }

  Napi::Value buildPlan(const CallbackInfo& info) {
    return mailbox_->ask(
        Env(), *compiler_,
        [planner = planner(), onnx = toBytes(info[0]), precision = toPrecision(info[1]),
         timings = toBytes(info[2]), libraryTactics = info[3].ToBoolean().Value()]() -> Reply {
          return [built = planner->build(onnx, precision, timings, libraryTactics)](Napi::Env env) {
            auto result = Napi::Object::New(env);
            result.Set("plan", fromBytes(env, built.plan));
            result.Set("timings", fromBytes(env, built.timings));
            return result;
          };
        });
  }

  Napi::Value loadPlan(const CallbackInfo& info) {
    return mailbox_->ask(Env(), *compiler_,
                         [planner = planner(), plan = toBytes(info[0]),
                          ports = toVector(info[1], toPort)]() mutable {
                           return replyWithProgram(planner->load(plan, ports), plan);
                         });
  }

  Napi::Value takeNotices(const CallbackInfo&) {
    auto notices = Napi::Array::New(Env());
    for (const auto& notice : planner()->takeNotices()) notices.Set(notices.Length(), notice);
    return notices;
  }

  Napi::Value bind(const CallbackInfo& info) {
    const auto program = unwrap<std::shared_ptr<Program>>(info[0]);
    auto tensors = toVector(info[1], [](Napi::Value value) { return unwrap<Tensor>(value); });
    return wrap(Env(), program->bind(std::move(tensors), info[2].ToBoolean()));
  }

  Napi::Value submit(const CallbackInfo& info) {
    return mailbox_->ask(Env(), *runner_,
                         [device = parts().backend.device, threads = parts().threads,
                          batch = toBatch(info[0])]() mutable -> Reply {
                           auto reads = batch.execute(*device);
                           threads->rest();  // JavaScript is about to need a core.
                           return [reads = std::move(reads)](Napi::Env env) {
                             return fromReads(env, reads);
                           };
                         });
  }

  Napi::Value release(const CallbackInfo& info) {
    handleOf(info[0]) = std::monostate();
    return Env().Undefined();
  }

  Napi::Value halt(const CallbackInfo&) {
    runner_->halt(kPatienceAtExit);
    compiler_->halt(kPatienceAtExit);
    return Env().Undefined();
  }

  Napi::Value close(const CallbackInfo&) {
    runner_.reset();
    compiler_.reset();
    parts_.reset();
    mailbox_->close();
    return Env().Undefined();
  }

  std::shared_ptr<Mailbox> mailbox_;
  std::shared_ptr<Parts> parts_ = std::make_shared<Parts>();
  std::unique_ptr<Worker> runner_, compiler_;
};

Napi::Object initialise(Napi::Env env, Napi::Object exports) {
  exports.Set("Engine", Engine::define(env));
  exports.Set("int8WeightBits", int8WeightBits());
  exports.Set("prefersOwnConvolution", prefersOwnConvolution());
  return exports;
}

}  // namespace

NODE_API_MODULE(kestrel, initialise)

}  // namespace kestrel
