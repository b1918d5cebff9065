// A compiled graph, and that graph joined to tensors.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/device.h"

namespace kestrel {

// A float32 input or output of a graph.
struct Port {
  std::string name;
  std::vector<int64_t> shape;
  bool isOutput = false;

  size_t length() const;
};

// Keeps its program and its tensors alive.
class Binding {
 public:
  virtual ~Binding() = default;
  virtual void run() = 0;
};

class Program : public std::enable_shared_from_this<Program> {
 public:
  explicit Program(std::vector<Port> ports);
  virtual ~Program() = default;

  const std::vector<Port>& ports() const { return ports_; }

  // Takes one tensor per port, in order. A `repeated` binding is worth preparing for many runs.
  // Throws std::invalid_argument for a wrong length, or an output that is bound twice.
  std::shared_ptr<Binding> bind(std::vector<Tensor> tensors, bool repeated);

 private:
  virtual std::shared_ptr<Binding> bindChecked(std::vector<Tensor> tensors, bool repeated) = 0;

  std::vector<Port> ports_;
};

}  // namespace kestrel
