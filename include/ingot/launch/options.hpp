#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include <ingot/core/index.hpp>
#include <ingot/core/version.hpp>
#include <ingot/detail/core/api.hpp>

namespace ingot {

/// An NVIDIA compute capability: `90` or `"sm_90"`.
struct Architecture {
  int number;

  /// Ten times the major version, plus the minor one.
  constexpr Architecture(int capability) : number(capability) {}
  /// From a name such as "sm_90". Throws an `Error` for any other text.
  INGOT_API Architecture(std::string_view name);
  /// The same for a literal.
  Architecture(const char* name) : Architecture(std::string_view(name)) {}
  friend constexpr bool operator==(const Architecture&, const Architecture&) = default;
};

/// An NVIDIA GPU that need not be present.
struct CudaTarget {
  Architecture architecture = 90;
  friend constexpr bool operator==(const CudaTarget&, const CudaTarget&) = default;
};

/// An Apple GPU, for which a kernel is exported as Metal source. What is left out is the newest
/// that fits the rest.
struct AppleTarget {
  Version macos{};  ///< 15 or later. A language version that needs a newer one raises it.
  Version metal{};  ///< Of the Metal Shading Language: 3.0 to 4.1.
  Version air{};
  int family = 0;  ///< The n of MTLGPUFamilyApple<n>: 7 for M1, up to 10 for M5.
  friend constexpr bool operator==(const AppleTarget&, const AppleTarget&) = default;
};

namespace detail {

/// One of the targets above, or none. A `std::variant` would slow every file's compilation.
class TargetChoice {
 public:
  constexpr TargetChoice() = default;
  constexpr TargetChoice(const CudaTarget& target) : kind_(Kind::cuda), cuda_(target) {}
  constexpr TargetChoice(const AppleTarget& target) : kind_(Kind::apple), apple_(target) {}

  /// Null unless it is a `T`.
  template <class T>
  [[nodiscard]] constexpr const T* get_if() const {
    if constexpr (std::is_same_v<T, CudaTarget>) {
      return kind_ == Kind::cuda ? &cuda_ : nullptr;
    } else {
      return kind_ == Kind::apple ? &apple_ : nullptr;
    }
  }

  friend constexpr bool operator==(const TargetChoice& a, const TargetChoice& b) {
    return a.kind_ == b.kind_ &&
           (a.kind_ == Kind::none || (a.cuda_ == b.cuda_ && a.apple_ == b.apple_));
  }

 private:
  enum class Kind : std::uint8_t { none, cuda, apple };

  Kind kind_ = Kind::none;
  CudaTarget cuda_;
  AppleTarget apple_;
};

}  // namespace detail

struct CompileOptions {
  /// Stands for the function's own name in errors, profiles, dumps and generated code.
  std::string name{};
  /// Lets floating-point code be reordered and approximated, and assumes finite values.
  bool fastmath = false;
  /// What a failure reports: 0 its kind, 1 also the index and extent, 2 also thread and backtrace.
  int debug_level = 1;
  /// 0 to 3, whatever the host's `-O`.
  int opt_level = 2;
  /// Inlines even functions marked `noinline`.
  bool always_inline = false;
  /// When false, `v[i]` is `v.unchecked(i)` and integer division is not checked.
  bool bounds_checks = true;
  /// The only group size that launches may use.
  std::optional<Dim3> required_threads{};
  /// The most threads in a group that launches may use.
  std::optional<Index> max_threads{};
  /// A `CudaTarget` or an `AppleTarget` in place of the current device, to inspect or export code.
  detail::TargetChoice target{};

  friend bool operator==(const CompileOptions&, const CompileOptions&) = default;
};

}  // namespace ingot
