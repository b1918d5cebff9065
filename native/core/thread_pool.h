#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "core/worker.h"

namespace kestrel {

// Shares a loop between the calling thread and some helpers. No part waits for a helper that has
// no core: whichever thread is free takes it. One thread makes all the calls.
class ThreadPool {
 public:
  // `threads` counts the caller.
  explicit ThreadPool(size_t threads);
  ~ThreadPool() { rest(); }

  size_t threads() const { return shares_.size(); }

  // Calls `job` once for each part, and returns when all have ended. If any throws, so does this.
  void run(size_t parts, const std::function<void(size_t)>& job);

  // Between loops the helpers spin for a while. This sends them to sleep at once.
  void rest() { resting_ = true; }

 private:
  // Each thread begins with its own consecutive parts, whose inputs are likeliest in its cache.
  struct alignas(64) Share {
    std::atomic<size_t> next{0};
    size_t end = 0;
    std::atomic<bool> awake{false};
  };

  void help(size_t thread);
  void takeParts(size_t thread);

  std::vector<Share> shares_;
  const std::function<void(size_t)>* job_ = nullptr;
  std::mutex failureMutex_;
  std::exception_ptr failure_;
  // Counts each loop's start and end, so it is odd while helpers may join.
  alignas(64) std::atomic<size_t> phase_{0};
  std::atomic<size_t> joined_{0};
  std::atomic<bool> resting_{false};
  std::vector<std::unique_ptr<Worker>> helpers_;
};

}  // namespace kestrel
