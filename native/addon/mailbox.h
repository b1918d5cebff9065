#pragma once

#include <napi.h>

#include <functional>
#include <memory>
#include <mutex>

#include "core/worker.h"

namespace kestrel {

// Carries the outcomes of jobs from other threads to their promises. It keeps the event loop alive
// only while one is owed.
class Mailbox : public std::enable_shared_from_this<Mailbox> {
 public:
  // Runs on the JavaScript thread and gives the promise's value.
  using Reply = std::function<Napi::Value(Napi::Env)>;

  static std::shared_ptr<Mailbox> open(Napi::Env env);

  // Runs `job` on the worker. An exception from it or from its reply rejects the promise.
  Napi::Promise ask(Napi::Env env, Worker& worker, std::function<Reply()> job);
  void close();

 private:
  struct Letter {
    Napi::Promise::Deferred deferred;
    Reply reply;
  };

  static void deliver(Napi::Env env, Napi::Function, Mailbox* mailbox, Letter* letter);
  void send(std::unique_ptr<Letter> letter);

  std::mutex mutex_;
  bool open_ = true;  // Under mutex_: Node frees the channel when its thread ends, even mid-job.
  Napi::TypedThreadSafeFunction<Mailbox, Letter, deliver> channel_;
  size_t owed_ = 0;  // Touched by the JavaScript thread alone.
};

}  // namespace kestrel
