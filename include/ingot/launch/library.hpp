#pragma once

// Kernels that another compiler made.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <ingot/array/view.hpp>
#include <ingot/detail/core/api.hpp>
#include <ingot/detail/core/shared.hpp>
#include <ingot/kernel/half.hpp>
#include <ingot/launch/config.hpp>
#include <ingot/launch/convert.hpp>
#include <ingot/launch/kernel.hpp>
#include <ingot/launch/metal.hpp>
#include <ingot/launch/specialize.hpp>

namespace ingot {

namespace launcher {
class LoadedFunction;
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
    unsigned_integer,
    boolean,
    bfloat,
  };

  std::string name;  ///< Empty if the code has none.
  Kind kind = Kind::untyped;
  std::size_t size = 0;
  std::string type{};  ///< In Metal code, as it spells it: "constant float&".
  int index = -1;      ///< In Metal code, its `[[buffer(index)]]`.

  friend bool operator==(const LibraryParameter&, const LibraryParameter&) = default;
};

namespace detail {

/// What an array holds, if that is numbers.
struct CallElement {
  enum class Kind : std::uint8_t { other, integer, floating, bfloat };

  Kind kind = Kind::other;
  std::uint8_t size = 0;
};

/// An argument of `call`, without its C++ type.
struct CallArgument {
  enum class Kind : std::uint8_t { empty, number, float16, structure, pointer, strided_view };

  Kind kind;
  std::size_t size;
  const void* address;     ///< A pointer's value; of anything else, where it lies.
  long double number = 0;  ///< Holds every 64-bit integer exactly.
  bool writable = false;
  CallElement element{};
  bool is_real = false;
  bool is_enum = false;
};

/// A parameter of type `T`.
template <class T>
LibraryParameter library_parameter() {
  using enum LibraryParameter::Kind;
  if constexpr (std::is_enum_v<T>) {
    return library_parameter<std::underlying_type_t<T>>();
  } else if constexpr (std::is_pointer_v<T>) {
    return {"", pointer, sizeof(void*)};
  } else if constexpr (std::is_same_v<T, bool>) {
    return {"", boolean, sizeof(T)};
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= sizeof(std::int64_t)) {
    return {"", std::is_signed_v<T> ? signed_integer : unsigned_integer, sizeof(T)};
  } else if constexpr (is_float16<T> || std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return {"", std::is_same_v<T, bfloat16> ? bfloat : floating, sizeof(T)};
  } else {
    static_assert(
        std::is_trivially_copyable_v<T>,
        "with_parameters takes the kernel's own types: pointers, numbers and plain structs");
    return {"", structure, sizeof(T)};
  }
}

}  // namespace detail

/// A Metal function as `compile` leaves it, to inspect. It keeps its code loaded.
class CompiledFunction : public CompiledKernel {
 public:
  /// For the library's own use. `LibraryFunction::compile` makes these.
  CompiledFunction(const detail::Call& call, const CompileOptions& options,
                   const detail::Shared<const void>& code);

 private:
  detail::Shared<const void> code_;
};

/// One kernel of a `Library`. It keeps the library's code loaded.
class INGOT_API LibraryFunction {
 public:
  /// As the code spells it, which for CUDA C++ is mangled.
  [[nodiscard]] const std::string& name() const;
  /// What `call` takes: of a Metal function, its buffers by index.
  [[nodiscard]] const std::vector<LibraryParameter>& parameters() const;
  /// The function constants that its Metal code declares.
  [[nodiscard]] std::vector<FunctionConstant> constants() const;
  /// As "scale(pointer, 32-bit float)".
  [[nodiscard]] std::string signature() const;
  /// The most threads that a group may have.
  [[nodiscard]] Index max_threads() const;
  /// The bytes of its static threadgroup memory.
  [[nodiscard]] Index threadgroup_memory() const;
  /// The `CUfunction`, or the address of the CPU's code.
  [[nodiscard]] void* native_handle() const;
  /// Compiles a Metal function now, for this thread's device or for `options.target`. Throws a
  /// `CompileError` if it has no form there.
  CompiledFunction compile(const CompileOptions& options = {}) const;  // NOLINT(*-use-nodiscard)
  /// The same kernel of PTX or a cubin, with the types that its code may not tell. Throws an
  /// `Error` if the code contradicts them.
  template <class... Types>
  [[nodiscard]] LibraryFunction with_parameters() const {
    return with_stated({detail::library_parameter<std::remove_cv_t<Types>>()...});
  }

 private:
  friend class Library;
  template <class... Args>
  friend void call(const LibraryFunction& function, const Launch& config, const Args&... args);

  explicit LibraryFunction(const detail::Shared<const launcher::LoadedFunction>& loaded)
      : loaded_(loaded) {}
  [[nodiscard]] LibraryFunction with_stated(const std::vector<LibraryParameter>& stated) const;
  void launch(const Launch& config, const detail::CallArgument* arguments, std::size_t count) const;

  detail::Shared<const launcher::LoadedFunction> loaded_;
};

/// Kernels from another compiler. PTX and cubins are loaded on this thread's device, and Metal code
/// runs on any. Copies share the code and its global variables, and any thread may use them. Code
/// that cannot run is a `CompileError`.
class INGOT_API Library {
 public:
  /// Loads PTX on this thread's device, which must be an NVIDIA GPU.
  static Library from_ptx(std::string_view text);
  /// Compiles source in the Metal Shading Language. That needs Clang 22 at run time.
  static Library from_metal(std::string_view source);
  /// The same, with options.
  static Library from_metal(std::string_view source, const MetalOptions& options);
  /// Takes the contents of a .metallib file.
  static Library from_metallib(std::string_view bytes);
  /// Reads PTX, a cubin or a .metallib, whichever the file holds, or the source in a .metal file.
  static Library load(const std::string& path);
  /// The same, with options that count only for a .metal file.
  static Library load(const std::string& path, const MetalOptions& options);

  /// Takes the name in the code, or a C++ function's own name if it has no overloads. Throws an
  /// `Error` that lists the nearest names.
  [[nodiscard]] LibraryFunction function(std::string_view name) const;
  /// The same, with values for its function constants compiled in.
  [[nodiscard]] LibraryFunction function(std::string_view name,
                                         const std::vector<ConstantValue>& constants) const;
  /// All of them, even those that `function` refuses.
  [[nodiscard]] const std::vector<LibraryFunction>& functions() const { return functions_; }

  /// Says that these functions are about to be used. A large Metal source then instantiates their
  /// templates together, which is faster than one at a time.
  void prepare(const std::vector<std::string>& names) const;

 private:
  template <class Pointer>
  explicit Library(const std::vector<Pointer>& loaded);
  [[nodiscard]] const LibraryFunction& find(std::string_view name) const;

  std::vector<LibraryFunction> functions_;
};

namespace detail {

template <class T>
constexpr CallElement call_element() {
  using enum CallElement::Kind;
  using Plain = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<Plain, bfloat16>) {
    return {bfloat, sizeof(T)};
  } else if constexpr (std::is_floating_point_v<Plain> || is_float16<Plain>) {
    return {floating, sizeof(T)};
  } else if constexpr (std::is_integral_v<Plain>) {
    return {integer, sizeof(T)};
  } else {
    return {};
  }
}

template <class T>
inline constexpr CallElement struct_element{};
template <class T, std::size_t N>
inline constexpr CallElement struct_element<std::array<T, N>> = call_element<T>();

template <class T, int N>
CallArgument call_argument(const View<T, N>& view) {
  using enum CallArgument::Kind;
  const bool dense = view.is_contiguous() || view.is_contiguous(Layout::column_major);
  check_fits(Erased(view));
  return {dense ? pointer : strided_view,
          sizeof(T*),
          view.data(),
          0,
          !std::is_const_v<T>,
          call_element<T>()};
}

template <class T>
CallArgument call_argument(const T& value) {
  using enum CallArgument::Kind;
  if constexpr (std::is_empty_v<T>) {
    return {empty, 0, nullptr};
  } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    using Element = std::remove_pointer_t<T>;
    return {pointer, sizeof(T), value, 0, !std::is_const_v<Element>, call_element<Element>()};
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    return {.kind = number,
            .size = sizeof(T),
            .address = &value,
            .number = static_cast<long double>(value),
            .is_real = std::is_floating_point_v<T>,
            .is_enum = std::is_enum_v<T>};
  } else if constexpr (is_float16<T>) {
    return {.kind = float16,
            .size = sizeof(T),
            .address = &value,
            .number = static_cast<float>(value),
            .is_real = true};
  } else {
    static_assert(std::is_trivially_copyable_v<T>,
                  "call passes a struct as bytes, so it must be trivially copyable: for an Array "
                  "in it, store data() and list the array in Launch::resources");
    return {structure, sizeof(T), __builtin_addressof(value), 0, false, struct_element<T>};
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
