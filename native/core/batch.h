#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "core/device.h"
#include "core/program.h"

namespace kestrel {

// A list of commands that holds everything it touches. Each is checked as it is added, and throws
// std::invalid_argument then, so nothing in a faulty list ever runs.
class Batch {
 public:
  using Values = std::vector<float>;

  void crop(Image image, const Sampling& sampling, Tensor to);
  void write(Tensor to, size_t offset, Values values);
  void copy(Tensor from, size_t fromOffset, Tensor to, size_t toOffset, size_t length);
  void run(std::shared_ptr<Binding> binding);
  void read(Tensor from, size_t offset, size_t length);

  // Runs the commands, waits for the device and lets go of what they held.
  // Returns the values of each read.
  std::vector<Values> execute(Device& device);

 private:
  // Each span of floats shares the ownership of its tensor.
  using Floats = std::shared_ptr<float>;

  struct Crop {
    Image image;
    Sampling sampling;
    Floats to;
  };
  struct Write {
    Floats to;
    Values values;
  };
  struct Copy {
    Floats from, to;
    size_t length;
  };
  struct Run {
    std::shared_ptr<Binding> binding;
  };
  struct Read {
    Floats from;
    size_t length;
  };
  struct Executor;

  std::vector<std::variant<Crop, Write, Copy, Run, Read>> commands_;
};

}  // namespace kestrel
