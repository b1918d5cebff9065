#pragma once

namespace kestrel {

// A counting semaphore made of a pipe. Linux takes a pipe's writer to be about to sleep, and so
// gives its core to the reader if no other is free. A thread that a condition variable wakes may
// instead queue for milliseconds behind V8's compiler, while the core that woke it stands idle.
class Semaphore {
 public:
  // Throws std::system_error if the process has no file descriptors left.
  Semaphore();
  ~Semaphore();
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;

  void release();
  void acquire();

 private:
  int ends_[2];
};

}  // namespace kestrel
