#include "targets/cuda/context.hpp"

#include <algorithm>
#include <array>
#include <thread>

#include <ingot/core/errors.hpp>

#include "runtime/process.hpp"
#include "runtime/text.hpp"

namespace ingot::cuda {
namespace {

/// After these, the driver refuses all work: shutdown, an uncorrectable memory error, and the
/// faults of a kernel.
constexpr std::array fatal_results{
    result::deinitialized, 214, 226, 700, 702, 709, 710, 714, 715, 716, 717, 718, 719, 721};

/// Scopes that this thread is inside. Only the outermost may be turned away.
thread_local int depth = 0;

}  // namespace

Context::Scope::Scope(Context& context) : context_(context) {
  context.admit();
  try {
    if (context.handle_.load(std::memory_order_acquire) == nullptr) context.create();
    ContextHandle current = nullptr;
    context.check(driver().context_get(&current), "find the current context");
    if (current != context.handle_) {
      context.check(driver().context_set(context.handle_), "enter its context");
      displaced_ = current;
    }
  } catch (...) {
    --context.scopes_;
    throw;
  }
  ++depth;
}

// A thread that had no context keeps ours, which saves two calls in each later scope.
Context::Scope::~Scope() {
  if (displaced_ != nullptr) driver().context_set(displaced_);
  --depth;
  context_.scopes_.fetch_sub(1, std::memory_order_release);
}

void Context::admit() {
  backend_.check_usable();
  ++scopes_;  // Before the flag is read, so that `close` cannot miss this thread.
  if (!closed_ || depth > 0) return;
  --scopes_;
  try {
    runtime::yield_to_exit();
  } catch (const Error&) {
    lose(result::deinitialized);
  }
  ++scopes_;
}

void Context::create() {
  const std::scoped_lock lock(creating_);
  if (handle_ != nullptr) return;
  ContextHandle created = nullptr;
  check(driver().primary_context(&created, device_), "create a context");
  handle_ = created;
  runtime::drain_at_exit();  // Ahead of the driver's own exit handlers.
}

void Context::lose(Result result) {
  if (result == result::deinitialized) {
    backend_.lose("is closed, because the process is exiting. Finish GPU work before main ends.");
    backend_.queues().excuse_loss();  // All earlier work was drained, and the caller is told.
  } else {
    // The program reset the device, which is no failure of a kernel's.
    if (result == result::context_is_destroyed) backend_.queues().excuse_loss();
    backend_.lose("reported a fault: " + describe(result) +
                  ". Its context is lost with every array in it, and this process can run nothing "
                  "more there. Look for an unchecked index or a stray pointer; under "
                  "INGOT_DEVICE=cpu the error names the kernel.");
  }
  std::rethrow_exception(backend_.loss());
}

void Context::check_survived(Result result) {
  if (std::find(fatal_results.begin(), fatal_results.end(), result) != fatal_results.end()) {
    lose(result);
  }
}

void Context::fail(Result result, const std::string& action) {
  check_survived(result);
  throw CommandBufferError("cannot " + action + " on " + runtime::describe(backend_.device()) +
                           ": " + describe(result));
}

void Context::close(runtime::Clock::time_point deadline) noexcept {
  closed_ = true;
  while (scopes_ > 0 && runtime::Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

int Context::attribute(DeviceAttribute attribute) const {
  int value = 0;
  driver().device_attribute(&value, attribute, device_);
  return value;
}

}  // namespace ingot::cuda
