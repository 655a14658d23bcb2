#pragma once

#include <atomic>
#include <memory>
#include <mutex>

namespace ingot::launcher {

/// Something that the first thread to need it makes, while only others that need the same wait.
template <class T>
class Lazy {
 public:
  /// Null until it is made.
  [[nodiscard]] std::shared_ptr<T> peek() const { return made_ ? value_ : nullptr; }

  /// If `make` throws or gives null, the next call tries again.
  template <class Make>
  std::shared_ptr<T> get(Make make) {
    if (made_) return value_;
    const std::scoped_lock lock(making_);
    if (!made_) {
      value_ = make();
      made_ = value_ != nullptr;
    }
    return value_;
  }

 private:
  std::mutex making_;
  std::atomic<bool> made_ = false;
  std::shared_ptr<T> value_;
};

}  // namespace ingot::launcher
