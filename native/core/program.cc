#include "core/program.h"

#include <stdexcept>
#include <utility>

#include "core/require.h"

namespace kestrel {

size_t Port::length() const {
  size_t length = 1;
  for (const int64_t size : shape) {
    require(size >= 1 && static_cast<size_t>(size) <= kMaxTensorLength / length,
            "A graph's shapes must be static, and neither empty nor larger than a tensor");
    length *= static_cast<size_t>(size);
  }
  return length;
}

Program::Program(std::vector<Port> ports) : ports_(std::move(ports)) {}

std::shared_ptr<Binding> Program::bind(std::vector<Tensor> tensors, bool repeated) {
  require(tensors.size() == ports_.size(), "Every input and output needs one tensor");
  for (size_t i = 0; i < ports_.size(); ++i) {
    const Port& port = ports_[i];
    if (tensors[i].length != port.length()) {
      throw std::invalid_argument("tensors." + port.name + ": expected a length of " +
                                  std::to_string(port.length()) + ", but received " +
                                  std::to_string(tensors[i].length));
    }
    for (size_t j = 0; j < i; ++j) {
      if ((port.isOutput || ports_[j].isOutput) && tensors[i].data == tensors[j].data) {
        throw std::invalid_argument("tensors." + port.name + " is also bound as " + ports_[j].name +
                                    ", but an output needs a tensor of its own");
      }
    }
  }
  return bindChecked(std::move(tensors), repeated);
}

}  // namespace kestrel
