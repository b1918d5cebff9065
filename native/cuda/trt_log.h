#pragma once

#include <NvInfer.h>

#include <deque>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "core/failure.h"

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
    constexpr size_t kMostWarnings = 8;
    if (severity > Severity::kWARNING) return;
    const std::lock_guard lock(mutex_);
    if (severity == Severity::kWARNING) {
      warnings_.push_back(std::string(message).substr(0, kLongest / kMostWarnings));
      if (warnings_.size() > kMostWarnings) warnings_.pop_front();
    } else if (errors_.size() < kLongest) {
      errors_.append(": ").append(message);
    }
  }

  // What was logged since the last call. A builder's error often says only that no tactic was left;
  // the warnings before it say why each was dropped.
  struct Complaints {
    std::string errors, warnings;
  };
  Complaints take() {
    const std::lock_guard lock(mutex_);
    Complaints taken{std::exchange(errors_, {}), {}};
    for (const std::string& warning : std::exchange(warnings_, {})) {
      taken.warnings.append("; warning: ").append(warning);
    }
    return taken;
  }

  // Something that costs speed but stops nothing, for the user to be told.
  void addNotice(std::string notice) {
    const std::lock_guard lock(mutex_);
    notices_.push_back(std::move(notice));
  }

  std::vector<std::string> takeNotices() {
    const std::lock_guard lock(mutex_);
    return std::exchange(notices_, {});
  }

 private:
  std::mutex mutex_;
  std::string errors_;
  std::deque<std::string> warnings_;
  std::vector<std::string> notices_;
};

inline void checkTrt(bool succeeded, const char* action) {
  if (succeeded) return;
  const auto [errors, warnings] = TrtLog::instance().take();
  const std::string message = std::string("TensorRT could not ") + action + errors + warnings;
  // A logger is given no code, only words.
  for (const char* words : {"OutOfMemory", "out of memory"}) {
    if (errors.find(words) != std::string::npos) throw Failure(kOutOfMemory, message);
  }
  throw std::runtime_error(message);
}

template <typename T>
std::unique_ptr<T> ownTrt(T* object, const char* action) {
  checkTrt(object != nullptr, action);
  return std::unique_ptr<T>(object);
}

}  // namespace kestrel
