#pragma once

#include <memory>

#include "core/program.h"

namespace kestrel {

// Lets a CPU program take another device's tensors, by copying them out and back at every run.
std::shared_ptr<Program> stageThroughHost(std::shared_ptr<Program> program,
                                          std::shared_ptr<Device> device);

}  // namespace kestrel
