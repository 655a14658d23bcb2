// Converts the arguments of `call`. Where the code does not give a parameter's type, no conversion
// can be known to be right, so the argument must have the parameter's size already.

#include "launch/library_arguments.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "launch/checks.hpp"

namespace ingot::launcher {
namespace {

using detail::CallArgument;
using Given = CallArgument::Kind;
using Wanted = LibraryParameter::Kind;

std::string describe(const LibraryParameter& parameter) {
  const std::string bits = std::to_string(parameter.size * 8) + "-bit ";
  switch (parameter.kind) {
    case Wanted::pointer:
      return "pointer";
    case Wanted::integer:
      return bits + "integer";
    case Wanted::signed_integer:
      return bits + "signed integer";
    case Wanted::floating:
      return bits + "float";
    case Wanted::structure:
      return std::to_string(parameter.size) + "-byte struct";
    case Wanted::untyped:
      break;
  }
  return std::to_string(parameter.size) + "-byte value";
}

Advice copy_if_same_size(std::span<std::byte> to, const void* from, std::size_t size) {
  if (size != to.size()) return "Pass a value of exactly the parameter's type.";
  std::memcpy(to.data(), from, size);
  return nullptr;
}

template <class Real>
Advice write_real(std::span<std::byte> to, long double number) {
  const auto real = static_cast<Real>(number);
  if (std::isinf(real) && !std::isinf(number)) return "Pass a number within its range.";
  return copy_if_same_size(to, &real, sizeof(real));
}

Advice write(std::span<std::byte> to, Wanted wanted, const CallArgument& argument) {
  const Given given = argument.kind;
  const bool integer = wanted == Wanted::integer || wanted == Wanted::signed_integer;
  if (given == Given::strided_view) {
    return "Pass a contiguous array, or data() if the kernel knows the strides.";
  }
  if (given == Given::pointer && wanted != Wanted::floating && wanted != Wanted::structure) {
    return copy_if_same_size(to, &argument.address, argument.size);
  }
  if ((given == Given::number || given == Given::float16) && wanted == Wanted::floating) {
    return to.size() == sizeof(float) ? write_real<float>(to, argument.number)
                                      : write_real<double>(to, argument.number);
  }
  if (given == Given::number && integer) {
    return write_integer(to, argument.number, wanted == Wanted::signed_integer);
  }
  // PTX declares a 16-bit float as an integer or a struct.
  if (wanted == Wanted::untyped || given == Given::float16 ||
      (given == Given::structure && wanted == Wanted::structure)) {
    return copy_if_same_size(to, argument.address, argument.size);
  }
  return "Check the order of the arguments.";
}

/// CUDA C++ gives a parameter of an empty type one byte.
bool declares_empty_types(const Signature& signature, std::span<const CallArgument> arguments) {
  return std::ranges::equal(arguments, signature.parameters,
                            [](const CallArgument& argument, const LibraryParameter& parameter) {
                              return argument.kind != Given::empty ||
                                     (parameter.kind == Wanted::structure && parameter.size == 1);
                            });
}

}  // namespace

std::string describe(const CallArgument& argument) {
  const std::string size = std::to_string(argument.size);
  if (argument.kind == Given::pointer) return "an array or a pointer";
  if (argument.kind == Given::strided_view) return "a view with gaps";
  if (argument.kind == Given::structure) return "a struct of " + size + " bytes";
  std::array<char, 48> number{};
  std::snprintf(number.data(), number.size(), "%.20Lg", argument.number);
  return "the " + size + "-byte number " + number.data();
}

Advice write_integer(std::span<std::byte> to, long double number, bool is_signed) {
  const long double half_range = std::ldexp(1.0L, static_cast<int>(to.size() * 8) - 1);
  if (number != std::trunc(number) || number < -half_range ||
      number >= (is_signed ? 1 : 2) * half_range) {
    return "Pass a whole number within its range.";
  }
  const std::uint64_t bits =
      number < 0 ? 0 - static_cast<std::uint64_t>(-number) : static_cast<std::uint64_t>(number);
  return copy_if_same_size(to, &bits, std::min(to.size(), sizeof(bits)));
}

std::string describe(const std::vector<LibraryParameter>& parameters) {
  std::string list;
  for (const LibraryParameter& parameter : parameters)
    list += (list.empty() ? "" : ", ") + describe(parameter);
  return "(" + list + ")";
}

std::vector<std::byte> pack_arguments(const std::string& kernel, const Signature& signature,
                                      std::span<const CallArgument> arguments) {
  const bool empty_counts = declares_empty_types(signature, arguments);
  const auto count =
      std::ssize(arguments) - std::ranges::count(arguments, Given::empty, &CallArgument::kind);
  if (!empty_counts && count != std::ssize(signature.parameters)) {
    refuse_launch(kernel, "it takes " + std::to_string(signature.parameters.size()) +
                              " arguments " + launcher::describe(signature.parameters) +
                              ", and was given " + std::to_string(count) + ".");
  }
  std::vector<std::byte> block;
  auto next = signature.parameters.begin();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool empty = arguments[i].kind == Given::empty;
    if (empty && !empty_counts) continue;
    const LibraryParameter& parameter = *next++;
    block.resize(block.size() + parameter.size);
    if (empty) continue;
    if (const Advice advice =
            write(std::span(block).last(parameter.size), parameter.kind, arguments[i])) {
      refuse_launch(
          kernel, "argument " + std::to_string(i + 1) + " is " + launcher::describe(arguments[i]) +
                      ", but the parameter's type is " + describe(parameter) + ". " + advice);
    }
  }
  return block;
}

}  // namespace ingot::launcher
