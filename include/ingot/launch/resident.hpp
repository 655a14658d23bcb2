#pragma once

#include <exception>
#include <utility>

#include <ingot/detail/core/api.hpp>
#include <ingot/detail/launch/block.hpp>

namespace ingot {
namespace detail {

INGOT_API void* take_resident(const Call& call);
INGOT_API void give_back_resident(void* residence, const Call& call);

template <class T>
struct Kept {
  T& object;
};

/// A kernel that is never run. Its analysis tells what its arguments lead to.
struct Keep {
  void operator()(const auto&... /*kept*/) const {}
};

}  // namespace detail

/// Keeps the elements of some host objects on this thread's device for as long as it lives, so that
/// launches which borrow them need not copy them. Meanwhile the host must leave the elements alone.
template <class... Ts>
class ResidentScope {
 public:
  /// Copies what the objects hold to the device.
  explicit ResidentScope(Ts&... objects) : block_{{}, {}, {{{objects}}...}, {}} { take(); }
  ResidentScope(const ResidentScope&) = delete;
  ResidentScope& operator=(const ResidentScope&) = delete;

  /// Waits, and gives back what kernels wrote. It throws their errors, unless another is on its
  /// way.
  ~ResidentScope() noexcept(false) {
#if __cpp_exceptions
    try {
      give_back();
    } catch (...) {
      if (std::uncaught_exceptions() == exceptions_) throw;
    }
#else
    give_back();
#endif
  }

  /// Gives the data back, calls `work`, which may read, change and resize it, and takes it again.
  template <class F>
  void on_host(F&& work) {
    const bool was_resident = residence_ != nullptr;
    give_back();
    work();
    if (was_resident) take();
  }

 private:
  void take() { residence_ = detail::take_resident(detail::call_of(&block_)); }
  void give_back() {
    if (residence_ != nullptr)
      detail::give_back_resident(std::exchange(residence_, nullptr), detail::call_of(&block_));
  }

  detail::Block<0, detail::Keep, detail::Kept<Ts>...> block_;
  void* residence_ = nullptr;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace ingot
