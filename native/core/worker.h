#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "core/semaphore.h"

namespace kestrel {

// A thread that runs jobs in the order they were posted. Jobs must not throw.
class Worker {
 public:
  explicit Worker(const char* name);
  // Waits for the running job and drops the rest.
  ~Worker();

  void post(std::function<void()> job);

  // Starts no further job, and waits at most `patience` for the running one.
  void halt(std::chrono::milliseconds patience);

 private:
  void serve();
  void wake(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  Semaphore wakeups_;
  std::condition_variable hasEnded_;
  std::deque<std::function<void()>> jobs_;
  bool asleep_ = false;
  bool halted_ = false;
  bool ended_ = false;
  std::thread thread_;
};

}  // namespace kestrel
