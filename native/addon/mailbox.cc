#include "addon/mailbox.h"

#include <utility>

#include "addon/convert.h"

namespace kestrel {

std::shared_ptr<Mailbox> Mailbox::open(Napi::Env env) {
  auto mailbox = std::make_shared<Mailbox>();
  const auto onFreed = [mailbox](Napi::Env, void*, Mailbox*) {
    const std::lock_guard lock(mailbox->mutex_);
    mailbox->open_ = false;
  };
  mailbox->channel_ = decltype(channel_)::New(env, "kestrel", 0, 1, mailbox.get(), onFreed);
  mailbox->channel_.Unref(env);
  return mailbox;
}

Napi::Promise Mailbox::ask(Napi::Env env, Worker& worker, std::function<Reply()> job) {
  const Napi::Promise::Deferred deferred(env);
  worker.post([self = shared_from_this(), deferred, job = std::move(job)]() mutable {
    auto letter = std::make_unique<Letter>(Letter{deferred, nullptr});
    try {
      letter->reply = job();
    } catch (...) {
      letter->reply = [error = std::current_exception()](Napi::Env) -> Napi::Value {
        std::rethrow_exception(error);
      };
    }
    job = nullptr;  // Whoever awaits the promise may count on the job's inputs being free.
    self->send(std::move(letter));
  });
  if (owed_++ == 0) channel_.Ref(env);
  return deferred.Promise();
}

void Mailbox::close() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(open_, false)) channel_.Release();
}

void Mailbox::send(std::unique_ptr<Letter> letter) {
  const std::lock_guard lock(mutex_);
  if (!open_) return;
  open_ = channel_.NonBlockingCall(letter.get()) == napi_ok;
  if (open_) letter.release();
}

void Mailbox::deliver(Napi::Env env, Napi::Function, Mailbox* mailbox, Letter* letter) {
  const std::unique_ptr<Letter> owned(letter);
  if (!env) return;  // The thread is ending.
  if (--mailbox->owed_ == 0) mailbox->channel_.Unref(env);
  try {
    letter->deferred.Resolve(translatingErrors(env, [&] { return letter->reply(env); }));
  } catch (const Napi::Error& error) {
    letter->deferred.Reject(error.Value());
  }
}

}  // namespace kestrel
