#include "core/worker.h"

#include <pthread.h>

#include <utility>

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace kestrel {
namespace {

// Denormal floats are many times slower on x64. ONNX Runtime's own threads are set likewise.
void flushDenormals() {
#ifdef __x86_64__
  _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#endif
}

}  // namespace

Worker::Worker(const char* name) : thread_([this] { serve(); }) {
  pthread_setname_np(thread_.native_handle(), name);
}

Worker::~Worker() {
  halt(std::chrono::milliseconds::zero());
  thread_.join();
}

void Worker::post(std::function<void()> job) {
  std::unique_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  wake(lock);
}

void Worker::halt(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  halted_ = true;
  wake(lock);
  lock.lock();
  hasEnded_.wait_for(lock, patience, [this] { return ended_; });
}

// It unlocks first, so that the thread does not wake only to wait for the mutex.
void Worker::wake(std::unique_lock<std::mutex>& lock) {
  const bool asleep = std::exchange(asleep_, false);
  lock.unlock();
  if (asleep) wakeups_.release();
}

void Worker::serve() {
  flushDenormals();
  std::unique_lock lock(mutex_);
  while (true) {
    while (!halted_ && jobs_.empty()) {
      asleep_ = true;
      lock.unlock();
      wakeups_.acquire();
      lock.lock();
    }
    if (halted_) break;
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
    job = nullptr;
    lock.lock();
  }
  ended_ = true;
  hasEnded_.notify_all();
}

}  // namespace kestrel
