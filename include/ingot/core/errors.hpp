#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <ingot/core/index.hpp>
#include <ingot/detail/core/api.hpp>

namespace ingot {

/// The base of everything that Ingot throws.
class INGOT_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A kernel has no form on the device.
class INGOT_API CompileError : public Error {
 public:
  using Error::Error;
};

/// A launch was refused before anything ran.
class INGOT_API LaunchError : public Error {
 public:
  using Error::Error;
};

/// Why a thread stopped.
enum class FailureKind : std::uint8_t {
  bounds,      ///< An index outside its array.
  assertion,   ///< `assert`, a libstdc++ assertion, `abort` or `terminate`.
  exception,   ///< `throw`.
  arithmetic,  ///< An integer division by zero, or one that overflows.
  recursion,   ///< Calls nested deeper than a thread's stack holds.
  barrier,     ///< Threads of one group waited at different barriers.
  memory,      ///< A full heap, or freeing what is not allocated.
};

/// What a `KernelException` knows.
struct Failure {
  std::string kernel;
  std::string device;
  FailureKind kind = FailureKind::exception;
  std::string message;
  std::optional<Index> index;                  ///< Of a bounds error.
  std::optional<Index> extent;                 ///< Of a bounds error.
  std::optional<std::array<Index, 3>> thread;  ///< Position in the grid, at `debug_level` 2.
  std::string backtrace;                       ///< A call to a line, at `debug_level` 2.
};

/// A thread of a kernel failed. Thrown by the next wait; the device stays usable.
class INGOT_API KernelException : public Error {
 public:
  /// Writes `what()` from the details.
  explicit KernelException(Failure failure);

  /// The name of the kernel that failed.
  [[nodiscard]] const std::string& kernel() const { return failure_.kernel; }
  /// The id of the device on which it ran, as "cuda:0".
  [[nodiscard]] const std::string& device() const { return failure_.device; }
  /// Why the thread stopped.
  [[nodiscard]] FailureKind kind() const { return failure_.kind; }
  /// The index of a bounds error, from `debug_level` 1 on.
  [[nodiscard]] std::optional<Index> index() const { return failure_.index; }
  /// The extent that this index broke.
  [[nodiscard]] std::optional<Index> extent() const { return failure_.extent; }
  /// The thread's position in the grid, at `debug_level` 2.
  [[nodiscard]] std::optional<std::array<Index, 3>> thread() const { return failure_.thread; }
  /// The calls that led to the failure, at `debug_level` 2; otherwise empty.
  [[nodiscard]] const std::string& backtrace() const { return failure_.backtrace; }

 private:
  Failure failure_;
};

/// The device reported a fault, such as a stray unchecked access.
class INGOT_API CommandBufferError : public Error {
 public:
  using Error::Error;
};

/// One wait found several errors.
class INGOT_API CompositeException : public Error {
 public:
  /// Lists all of `errors` in `what()`.
  explicit CompositeException(std::vector<std::exception_ptr> errors);

  /// Each of them, to pass to `std::rethrow_exception`.
  [[nodiscard]] const std::vector<std::exception_ptr>& errors() const { return errors_; }

 private:
  std::vector<std::exception_ptr> errors_;
};

/// An allocation failed, even after the pool gave back what it held.
class INGOT_API OutOfMemory : public Error {
 public:
  /// Both sizes are in bytes.
  OutOfMemory(const std::string& message, std::size_t requested, std::size_t available)
      : Error(message), requested_(requested), available_(available) {}

  /// The bytes that were asked for.
  [[nodiscard]] std::size_t requested() const { return requested_; }
  /// The bytes that were free then.
  [[nodiscard]] std::size_t available() const { return available_; }

 private:
  std::size_t requested_;
  std::size_t available_;
};

}  // namespace ingot
