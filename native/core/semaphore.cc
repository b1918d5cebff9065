#include "core/semaphore.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace kestrel {

Semaphore::Semaphore() {
  if (pipe2(ends_, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
}

Semaphore::~Semaphore() {
  for (const int end : ends_) close(end);
}

void Semaphore::release() {
  const char token = 0;
  while (write(ends_[1], &token, 1) < 0 && errno == EINTR) continue;
}

void Semaphore::acquire() {
  char token;
  while (read(ends_[0], &token, 1) < 0 && errno == EINTR) continue;
}

}  // namespace kestrel
