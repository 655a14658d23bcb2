#pragma once

// Kernels that another compiler made.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <ingot/array/view.hpp>
#include <ingot/core/api.hpp>
#include <ingot/kernel/half.hpp>
#include <ingot/launch/config.hpp>
#include <ingot/launch/convert.hpp>
#include <ingot/launch/specialize.hpp>

namespace ingot {

namespace launcher {
struct LoadedFunction;
}

/// A parameter of a library's function, as far as its code tells.
struct LibraryParameter {
  enum class Kind : std::uint8_t {
    pointer,
    integer,  ///< Of either sign; with 8 bytes, perhaps a pointer.
    signed_integer,
    floating,
    structure,
    untyped,  ///< Only its size is known.
  };

  std::string name;  ///< Empty if the code has none.
  Kind kind = Kind::untyped;
  std::size_t size = 0;

  friend bool operator==(const LibraryParameter&, const LibraryParameter&) = default;
};

namespace detail {

/// An argument of `call`, without its C++ type.
struct CallArgument {
  enum class Kind : std::uint8_t { empty, number, float16, structure, pointer, strided_view };

  Kind kind;
  std::size_t size;
  const void* address;     ///< A pointer's value; of anything else, where it lies.
  long double number = 0;  ///< Holds every 64-bit integer exactly.
  bool writable = false;
};

}  // namespace detail

/// One kernel of a `Library`. It keeps the library's code loaded.
class INGOT_API LibraryFunction {
 public:
  /// As the code spells it, which for CUDA C++ is mangled.
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] const std::vector<LibraryParameter>& parameters() const;
  /// As "scale(pointer, 32-bit float)".
  [[nodiscard]] std::string signature() const;
  /// The most threads that a group may have.
  [[nodiscard]] Index max_threads() const;
  /// The bytes of its static threadgroup memory.
  [[nodiscard]] Index threadgroup_memory() const;
  /// The `CUfunction`.
  [[nodiscard]] void* native_handle() const;

 private:
  friend class Library;
  template <class... Args>
  friend void call(const LibraryFunction& function, const Launch& config, const Args&... args);

  explicit LibraryFunction(std::shared_ptr<const launcher::LoadedFunction> loaded)
      : loaded_(std::move(loaded)) {}
  void launch(const Launch& config, const detail::CallArgument* arguments, std::size_t count) const;

  std::shared_ptr<const launcher::LoadedFunction> loaded_;
};

/// Kernels loaded on this thread's device. Copies share the code and its global variables, and any
/// thread may use them. Code that the device cannot run is a `CompileError`.
class INGOT_API Library {
 public:
  static Library from_ptx(std::string_view text);
  /// Reads PTX or a cubin, whichever the file holds.
  static Library load(const std::string& path);

  /// Takes the name in the code, or a C++ function's own name if it has no overloads. Throws an
  /// `Error` that lists the nearest names.
  [[nodiscard]] LibraryFunction function(std::string_view name) const;
  [[nodiscard]] const std::vector<LibraryFunction>& functions() const { return functions_; }

 private:
  explicit Library(const std::vector<std::shared_ptr<const launcher::LoadedFunction>>& loaded);

  std::vector<LibraryFunction> functions_;
};

namespace detail {

template <class T, int N>
CallArgument call_argument(const View<T, N>& view) {
  using enum CallArgument::Kind;
  const bool dense = view.is_contiguous() || view.is_contiguous(Layout::column_major);
  return {dense ? pointer : strided_view, sizeof(T*), view.data(), 0, !std::is_const_v<T>};
}

template <class T>
CallArgument call_argument(const T& value) {
  using enum CallArgument::Kind;
  if constexpr (std::is_empty_v<T>) {
    return {empty, 0, nullptr};
  } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    return {pointer, sizeof(T), value, 0, !std::is_const_v<std::remove_pointer_t<T>>};
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    return {number, sizeof(T), &value, static_cast<long double>(value)};
  } else if constexpr (is_float16<T>) {
    return {float16, sizeof(T), &value, static_cast<float>(value)};
  } else {
    static_assert(std::is_trivially_copyable_v<T>,
                  "call passes a struct as bytes, so it must be trivially copyable: for an Array "
                  "in it, store data() and list the array in Launch::resources");
    return {structure, sizeof(T), __builtin_addressof(value)};
  }
}

}  // namespace detail

/// Queues `function` and returns. Arrays and views become pointers, numbers are converted to their
/// parameters' types, and empty types are left out. A mismatch is a `LaunchError`.
template <class... Args>
void call(const LibraryFunction& function, const Launch& config, const Args&... args) {
  // The converted values are temporaries, so this has to be one expression.
  function.launch(config,
                  std::array<detail::CallArgument, sizeof...(Args)>{
                      detail::call_argument(kernel_convert(detail::unwrap(args)))...}
                      .data(),
                  sizeof...(Args));
}

/// `call`, with the arguments in a tuple, a pair or a `std::array`.
template <class Tuple>
void call_tuple(const LibraryFunction& function, const Launch& config, const Tuple& args) {
  std::apply([&](const auto&... parts) { ingot::call(function, config, parts...); }, args);
}

}  // namespace ingot
