#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <ingot/core/errors.hpp>
#include <ingot/detail/core/api.hpp>

namespace ingot {

/// A step on the way from a file's embedded code to the device's.
enum class Stage : std::uint8_t {
  extracted,    ///< LLVM IR of all that the kernel reaches, as Clang wrote it.
  specialized,  ///< One validated function, with the launch's facts put in.
  optimized,    ///< LLVM IR as the code generator gets it.
  native,       ///< x86 assembly, PTX or Metal source.
};

/// The code of one kernel. Stages that compilation did not reach are empty.
struct KernelCode {
  std::string name;
  std::array<std::string, 4> stages;
  std::string error;        ///< The `CompileError`'s text, if there was one.
  std::string explanation;  ///< Those lines of `explain()` that need no device.

  /// The text of one stage, or nothing if compilation did not reach it.
  [[nodiscard]] const std::string& code(Stage stage) const {
    return stages[static_cast<std::size_t>(stage)];
  }
};

namespace detail {

/// While it lives, collects the code of the kernels that this thread launches or compiles.
class INGOT_API CodeCapture {
 public:
  CodeCapture();
  CodeCapture(const CodeCapture&) = delete;
  CodeCapture& operator=(const CodeCapture&) = delete;
  ~CodeCapture();

  /// Whether the last kernel has an error.
  [[nodiscard]] bool ends_in_error() const;

  std::vector<KernelCode> kernels;
  std::vector<std::string> keys;  ///< One per kernel, so that each is listed once.
  CodeCapture* outer;
};

}  // namespace detail

/// Calls `callable`, and returns the code of each kernel that it launches or compiles, cached or
/// not. A `CompileError` ends the call, and its kernel comes last, with the error.
template <class F>
std::vector<KernelCode> capture_code(F&& callable) {
  detail::CodeCapture capture;
  try {
    std::forward<F>(callable)();
  } catch (const CompileError&) {
    if (!capture.ends_in_error()) throw;
  }
  return std::move(capture.kernels);
}

}  // namespace ingot
