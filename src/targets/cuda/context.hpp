#pragma once

#include <atomic>
#include <mutex>

#include "runtime/backend.hpp"
#include "targets/cuda/driver.hpp"

namespace ingot::cuda {

/// A GPU's primary context, which Ingot shares with the CUDA runtime and every library on it.
/// Created at its first use.
class Context {
 public:
  Context(runtime::Backend& backend, int device) : backend_(backend), device_(device) {}

  /// Makes the context current for a scope. Every call of the driver happens inside one.
  class Scope {
   public:
    /// Throws if the device is lost.
    explicit Scope(Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Context& context_;
    ContextHandle displaced_ = nullptr;
  };

  /// Calls `work` in a scope, for callers that have nobody to tell if it fails.
  template <class Work>
  void attempt(Work work) noexcept {
    try {
      const Scope scope(*this);
      work();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next wait says why.
    }
  }

  /// Throws unless `result` is a success. `action` completes "cannot ...".
  void check(Result result, const char* action) {
    if (result != result::success) [[unlikely]] {
      fail(result, action);
    }
  }
  [[noreturn]] void fail(Result result, const std::string& action);
  /// Marks the device as lost, and throws that.
  [[noreturn]] void lose(Result result);
  /// The same, if `result` is a fault that the context does not survive.
  void check_survived(Result result);

  /// Waits for other threads to leave their scopes, and admits none of them again.
  void close(runtime::Clock::time_point deadline) noexcept;

  [[nodiscard]] int attribute(DeviceAttribute attribute) const;
  [[nodiscard]] runtime::Backend& backend() const { return backend_; }
  /// Inside a scope.
  [[nodiscard]] ContextHandle handle() const { return handle_; }

 private:
  void admit();
  void create();

  runtime::Backend& backend_;
  int device_;
  std::mutex creating_;
  std::atomic<ContextHandle> handle_ = nullptr;
  std::atomic<bool> closed_ = false;
  alignas(64) std::atomic<int> scopes_ = 0;
};

/// An event that belongs to a scope of C++.
class Event {
 public:
  /// Inside a scope.
  Event(Context& context, unsigned flags) : context_(context) {
    context.check(driver().event_create(&handle_, flags), "create an event");
  }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() {
    context_.attempt([&] { driver().event_destroy(handle_); });
  }

  [[nodiscard]] EventHandle get() const { return handle_; }

 private:
  Context& context_;
  EventHandle handle_ = nullptr;
};

}  // namespace ingot::cuda
