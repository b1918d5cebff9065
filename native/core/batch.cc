#include "core/batch.h"

#include <stdexcept>
#include <string>
#include <utility>

#include "core/require.h"

namespace kestrel {
namespace {

std::shared_ptr<float> span(const char* op, const Tensor& tensor, size_t offset, size_t length) {
  if (offset > tensor.length || length > tensor.length - offset) {
    throw std::invalid_argument(std::string(op) + ": " + std::to_string(length) +
                                " values at offset " + std::to_string(offset) +
                                " do not fit a tensor of " + std::to_string(tensor.length));
  }
  return {tensor.data, tensor.data.get() + offset};
}

}  // namespace

void Batch::crop(Image image, const Sampling& sampling, Tensor to) {
  commands_.emplace_back(
      Crop{std::move(image), sampling, span("crop", to, 0, sampling.patchLength())});
}

void Batch::write(Tensor to, size_t offset, Values values) {
  Floats start = span("write", to, offset, values.size());
  if (!values.empty()) commands_.emplace_back(Write{std::move(start), std::move(values)});
}

void Batch::copy(Tensor from, size_t fromOffset, Tensor to, size_t toOffset, size_t length) {
  Copy command{span("copy", from, fromOffset, length), span("copy", to, toOffset, length), length};
  require(
      from.data != to.data || fromOffset + length <= toOffset || toOffset + length <= fromOffset,
      "copy: the source and the destination overlap");
  commands_.emplace_back(std::move(command));
}

void Batch::run(std::shared_ptr<Binding> binding) {
  commands_.emplace_back(Run{std::move(binding)});
}

void Batch::read(Tensor from, size_t offset, size_t length) {
  commands_.emplace_back(Read{span("read", from, offset, length), length});
}

struct Batch::Executor {
  Device& device;
  std::vector<Values> reads;

  void operator()(const Crop& c) { device.crop(c.image, c.sampling, c.to.get()); }
  void operator()(const Write& c) { device.upload(c.to.get(), c.values.data(), c.values.size()); }
  void operator()(const Copy& c) { device.copy(c.to.get(), c.from.get(), c.length); }
  void operator()(const Run& c) { c.binding->run(); }
  void operator()(const Read& c) {
    Values& values = reads.emplace_back(c.length);
    if (c.length > 0) device.download(values.data(), c.from.get(), c.length);
  }
};

std::vector<Batch::Values> Batch::execute(Device& device) {
  const auto commands = std::exchange(commands_, {});
  Executor executor{device, {}};
  try {
    for (const auto& command : commands) std::visit(executor, command);
  } catch (...) {
    device.finish();  // Earlier commands may still be using the memory that is about to go.
    throw;
  }
  device.finish();
  return std::move(executor.reads);
}

}  // namespace kestrel
