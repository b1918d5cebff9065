#include "core/thread_pool.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace kestrel {
namespace {

// Long enough for the operators between two loops.
constexpr std::chrono::microseconds kLongestSpin{150};

// Waits without sleeping, since a sleeper takes tens of microseconds to wake. Any other thread that
// wants the core is given it. False if the time ran out first.
template <typename Condition>
bool spinUntil(Condition holds) {
  constexpr int kChecksBetweenYields = 64;
  if (holds()) return true;
  const auto end = std::chrono::steady_clock::now() + kLongestSpin;
  while (std::chrono::steady_clock::now() < end) {
    for (int i = 0; i < kChecksBetweenYields; ++i) {
      if (holds()) return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
    std::this_thread::yield();
  }
  return holds();
}

}  // namespace

ThreadPool::ThreadPool(size_t threads) : shares_(threads) {
  for (size_t i = 1; i < threads; ++i) helpers_.push_back(std::make_unique<Worker>("kestrel-help"));
}

void ThreadPool::run(size_t parts, const std::function<void(size_t)>& job) {
  const size_t count = threads();
  for (size_t i = 0; i < count; ++i) {
    shares_[i].next.store((parts * i + count - 1) / count, std::memory_order_relaxed);
    shares_[i].end = (parts * (i + 1) + count - 1) / count;
  }
  job_ = &job;
  resting_.store(false, std::memory_order_relaxed);
  ++phase_;
  for (size_t i = 1; i < std::min(count, parts); ++i) {
    if (!shares_[i].awake.exchange(true)) helpers_[i - 1]->post([this, i] { help(i); });
  }
  takeParts(0);
  ++phase_;
  while (!spinUntil([this] { return joined_ == 0; })) continue;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::help(size_t thread) {
  size_t done = 0, phase = 0;
  const auto isOpen = [&] { return (phase = phase_) % 2 == 1 && phase != done; };
  const auto hasNews = [&] { return isOpen() || resting_; };
  while (true) {
    spinUntil(hasNews);
    if (!isOpen()) {
      // A loop that began just now has found this thread awake, and has not called it again.
      shares_[thread].awake = false;
      if (!isOpen() || shares_[thread].awake.exchange(true)) return;
    }
    ++joined_;
    if (phase_ == phase) takeParts(thread);
    --joined_;
    done = phase;
    // A thread that wants this core gets it now, and not halfway through a part.
    std::this_thread::yield();
  }
}

void ThreadPool::takeParts(size_t thread) {
  for (size_t i = 0; i < threads(); ++i) {
    Share& share = shares_[(thread + i) % threads()];
    for (size_t part; (part = share.next++) < share.end;) {
      try {
        (*job_)(part);
      } catch (...) {
        const std::lock_guard lock(failureMutex_);
        failure_ = std::current_exception();
      }
    }
  }
}

}  // namespace kestrel
