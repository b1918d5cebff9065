#pragma once

#include <NvInfer.h>

#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

namespace kestrel {

// TensorRT fails by returning null or false, and gives the reason only to its logger.
class TrtLog : public nvinfer1::ILogger {
 public:
  // TensorRT keeps the first logger it is given for the life of the process.
  static TrtLog& instance() {
    static TrtLog* const log = new TrtLog;
    return *log;
  }

  void log(Severity severity, const char* message) noexcept override {
    constexpr size_t kLongest = 4000;
    if (severity > Severity::kERROR) return;
    const std::lock_guard lock(mutex_);
    if (errors_.size() < kLongest) errors_.append(": ").append(message);
  }

  // The errors logged since the last call, each after a colon.
  std::string takeErrors() {
    const std::lock_guard lock(mutex_);
    return std::exchange(errors_, {});
  }

 private:
  std::mutex mutex_;
  std::string errors_;
};

inline void checkTrt(bool succeeded, const char* action) {
  if (succeeded) return;
  throw std::runtime_error(std::string("TensorRT could not ") + action +
                           TrtLog::instance().takeErrors());
}

template <typename T>
std::unique_ptr<T> ownTrt(T* object, const char* action) {
  checkTrt(object != nullptr, action);
  return std::unique_ptr<T>(object);
}

}  // namespace kestrel
