#include "cpu/ort.h"

#include <cstring>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "core/library.h"

namespace kestrel {
namespace {

ort::Api loadApi(const std::string& library) {
  const ort::ApiBase* base = loadFunction<const ort::ApiBase*()>(library, "OrtGetApiBase")();
  const auto* table = static_cast<void* const*>(base->getApi(ort::kApiVersion));
  if (!table) throw std::runtime_error(library + " is too old a version of ONNX Runtime");
  ort::Api api;
#define KESTREL_LOAD(position, name, ...) std::memcpy(&api.name, table + position, sizeof(void*));
  KESTREL_ORT_ENTRIES(KESTREL_LOAD)
#undef KESTREL_LOAD
  return api;
}

constexpr std::pair<const char*, const char*> kSessionSettings[] = {
    // A session's threads spin between operators and sleep the moment its run ends. The library's
    // global pool cannot do that, and would tie every engine in the process to one thread count.
    {"session.force_spinning_stop", "1"},
    // Long enough for the gap between two operators. On a busy machine, a thread that spins for
    // longer keeps the one that it waits for off their core.
    {"session.intra_op.spin_duration_us", "100"},
    {"session.use_env_allocators", "1"},
    // Weights stay out of the arena, so that those replaced by packed copies are really freed.
    {"session.use_device_allocator_for_initializers", "1"},
    {"session.set_denormal_as_zero", "1"},
};

}  // namespace

template <typename T, typename Create, typename... Arguments>
Ort::Owned<T> Ort::make(void (*release)(T*), Create create, Arguments... arguments) const {
  T* object = nullptr;
  check(create(arguments..., &object));
  return {object, release};
}

class Ort::BoundSession : public Binding {
 public:
  BoundSession(const Ort& ort, OrtSession* session, std::shared_ptr<Program> program,
               std::vector<Tensor> tensors, bool threaded)
      : ort_(ort),
        session_(session),
        threaded_(threaded),
        program_(std::move(program)),
        tensors_(std::move(tensors)) {
    for (size_t i = 0; i < tensors_.size(); ++i) {
      const Port& port = program_->ports()[i];
      values_.push_back(ort.make(ort.api_.ReleaseValue, ort.api_.CreateTensorWithDataAsOrtValue,
                                 ort.memory_.get(), tensors_[i].data.get(),
                                 tensors_[i].length * sizeof(float), port.shape.data(),
                                 port.shape.size(), ort::kFloat32));
      Side& side = port.isOutput ? outputs_ : inputs_;
      side.names.push_back(port.name.c_str());
      side.values.push_back(values_.back().get());
    }
  }

  void run() override {
    if (threaded_) ort_.pool_->rest();  // The session's own threads need the cores.
    ort_.check(ort_.api_.Run(session_, nullptr, inputs_.names.data(), inputs_.values.data(),
                             inputs_.names.size(), outputs_.names.data(), outputs_.names.size(),
                             outputs_.values.data()));
  }

 private:
  struct Side {
    std::vector<const char*> names;
    std::vector<OrtValue*> values;
  };

  const Ort& ort_;
  OrtSession* session_;
  bool threaded_;
  std::shared_ptr<Program> program_;  // Owns `ort_` and `session_`.
  std::vector<Tensor> tensors_;
  std::vector<Owned<OrtValue>> values_;
  Side inputs_, outputs_;
};

class Ort::Session : public Program {
 public:
  Session(std::shared_ptr<Ort> ort, Owned<OrtSession> session, std::vector<Port> ports,
          bool threaded)
      : Program(std::move(ports)),
        ort_(std::move(ort)),
        session_(std::move(session)),
        threaded_(threaded) {}

 private:
  std::shared_ptr<Binding> bindChecked(std::vector<Tensor> tensors, bool) override {
    return std::make_shared<BoundSession>(*ort_, session_.get(), shared_from_this(),
                                          std::move(tensors), threaded_);
  }

  std::shared_ptr<Ort> ort_;
  Owned<OrtSession> session_;
  bool threaded_;
};

Ort::Ort(const std::string& library, std::shared_ptr<ThreadPool> pool)
    : api_(loadApi(library)),
      pool_(std::move(pool)),
      operators_(OrtOperator::all(api_, *pool_)),
      environment_(make(api_.ReleaseEnv, api_.CreateEnv, ort::kLogFatalOnly, "kestrel")),
      memory_(make(api_.ReleaseMemoryInfo, api_.CreateCpuMemoryInfo, ort::kArenaAllocator,
                   ort::kDefaultMemory)),
      domain_(make(api_.ReleaseCustomOpDomain, api_.CreateCustomOpDomain, OrtOperator::kDomain)) {
  for (const ort::CustomOp& op : operators_) {
    check(api_.CustomOpDomain_Add(domain_.get(), reinterpret_cast<const OrtCustomOp*>(&op)));
  }
  check(api_.DisableTelemetryEvents(environment_.get()));
  shareOneArena();
}

std::shared_ptr<Program> Ort::compile(const std::vector<uint8_t>& onnx, std::vector<Port> ports,
                                      bool threaded) {
  const auto options = make(api_.ReleaseSessionOptions, api_.CreateSessionOptions);
  check(api_.SetSessionGraphOptimizationLevel(options.get(), ort::kOptimiseAll));
  check(
      api_.SetIntraOpNumThreads(options.get(), threaded ? static_cast<int>(pool_->threads()) : 1));
  check(api_.AddCustomOpDomain(options.get(), domain_.get()));
  for (const auto& [key, value] : kSessionSettings) {
    check(api_.AddSessionConfigEntry(options.get(), key, value));
  }
  // The first session adds our domain to a table of the whole process, and the library takes no
  // lock between looking for it there and adding it. Later sessions only read the table.
  static std::mutex firstSession;
  static bool domainAdded = false;
  std::unique_lock<std::mutex> lock(firstSession);
  if (domainAdded) lock.unlock();
  auto session = make(api_.ReleaseSession, api_.CreateSessionFromArray, environment_.get(),
                      onnx.data(), onnx.size(), options.get());
  if (lock) domainAdded = true;
  return std::make_shared<Session>(shared_from_this(), std::move(session), std::move(ports),
                                   threaded);
}

void Ort::check(OrtStatus* status) const {
  if (!status) return;
  const Owned<OrtStatus> owned(status, api_.ReleaseStatus);
  throw std::runtime_error(std::string("ONNX Runtime: ") + api_.GetErrorMessage(status));
}

void Ort::shareOneArena() const {
  constexpr int kGrowByWhatIsAsked = 1;
  constexpr int kDefault = -1;
  const auto arena = make(api_.ReleaseArenaCfg, api_.CreateArenaCfg, size_t{0}, kGrowByWhatIsAsked,
                          kDefault, kDefault);
  // The environment is one per process, so this is refused when another engine has done it.
  OrtStatus* refusal =
      api_.CreateAndRegisterAllocator(environment_.get(), memory_.get(), arena.get());
  if (refusal) api_.ReleaseStatus(refusal);
}

}  // namespace kestrel
