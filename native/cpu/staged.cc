#include "cpu/staged.h"

#include <utility>

#include "cpu/cpu_device.h"

namespace kestrel {
namespace {

class StagedBinding : public Binding {
 public:
  StagedBinding(Program& program, std::shared_ptr<Device> device, std::vector<Tensor> tensors)
      : device_(std::move(device)) {
    std::vector<Tensor> mirrors;
    for (size_t i = 0; i < tensors.size(); ++i) {
      mirrors.push_back(CpuDevice().allocateTensor(tensors[i].length));
      (program.ports()[i].isOutput ? outputs_ : inputs_).emplace_back(tensors[i], mirrors[i]);
    }
    binding_ = program.bind(std::move(mirrors), false);
  }

  void run() override {
    for (const auto& [tensor, mirror] : inputs_) {
      device_->download(mirror.data.get(), tensor.data.get(), tensor.length);
    }
    device_->finish();
    binding_->run();
    for (const auto& [tensor, mirror] : outputs_) {
      device_->upload(tensor.data.get(), mirror.data.get(), tensor.length);
    }
  }

 private:
  std::shared_ptr<Device> device_;
  std::vector<std::pair<Tensor, Tensor>> inputs_, outputs_;
  std::shared_ptr<Binding> binding_;
};

class StagedProgram : public Program {
 public:
  StagedProgram(std::shared_ptr<Program> program, std::shared_ptr<Device> device)
      : Program(program->ports()), program_(std::move(program)), device_(std::move(device)) {}

 private:
  std::shared_ptr<Binding> bindChecked(std::vector<Tensor> tensors, bool) override {
    return std::make_shared<StagedBinding>(*program_, device_, std::move(tensors));
  }

  std::shared_ptr<Program> program_;
  std::shared_ptr<Device> device_;
};

}  // namespace

std::shared_ptr<Program> stageThroughHost(std::shared_ptr<Program> program,
                                          std::shared_ptr<Device> device) {
  return std::make_shared<StagedProgram>(std::move(program), std::move(device));
}

}  // namespace kestrel
