#pragma once

// What the two front ends, for source and for AIR, make of Metal code. No LLVM here.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <ingot/core/index.hpp>

namespace ingot::metal {

enum class Scalar : std::uint8_t {
  none,  ///< A struct, an array, a matrix or `void`.
  boolean,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  half,
  bfloat,
  float32,
};

struct Type {
  std::string name;  ///< As Metal spells it, for messages: "float4", "GEMMParams".
  Scalar scalar = Scalar::none;
  std::uint32_t width = 1;  ///< The elements of a vector, packed or not.
  std::uint32_t size = 0;   ///< 0 if it is not known.
  std::uint32_t alignment = 1;
};

/// One argument of a kernel's function in the bitcode.
struct Parameter {
  enum class Kind : std::uint8_t {
    buffer,       ///< A pointer or reference to `device` or `constant` memory.
    threadgroup,  ///< A pointer or reference to `threadgroup` memory.
    position,     ///< An integer, or a vector of them, that `attribute` names.
  };

  std::string name;
  Kind kind = Kind::buffer;
  Type type{};              ///< What a pointer points at.
  std::uint32_t index = 0;  ///< As in `[[buffer(i)]]`, or as Metal assigns it without one.
  bool writable = false;    ///< Neither `const` nor `constant`.
  std::string attribute{};  ///< As "thread_position_in_grid".
  /// With `[[function_constant(c)]]`, the symbol of `c`: the parameter exists if that is not zero.
  std::string condition{};
  bool reference = false;  ///< Declared with `&`, not `*`.
  bool constant = false;   ///< In the `constant` address space.
};

struct Kernel {
  std::string name;      ///< Its `[[host_name]]`, or else its own with its namespaces.
  std::string symbol{};  ///< Of its function in the bitcode.
  std::vector<Parameter> parameters{};
  std::optional<Index> max_threads{};
  std::optional<Dim3> required_threads{};
  /// Why it cannot run here, as "its parameter 'image' is a texture". Then only `name` matters.
  std::string refusal{};
};

struct FunctionConstant {
  std::string name;
  std::uint32_t index = 0;
  Type type{};
  /// A global variable, declared or defined, which is given the value, or zero if there is none.
  std::string symbol{};
  /// If not empty, a global of one byte, which is set to whether there is a value.
  std::string defined_symbol{};
};

/// The bitcode may have any 64-bit triple, calling conventions and address spaces, of which 3 is
/// threadgroup memory. Constants that depend on function constants are variables that the
/// functions in `llvm.global_ctors` set. It may call whatever C++ kernels call: the primitives and
/// libm. Fast math is the flags on its instructions.
struct Module {
  std::string bitcode;
  std::vector<Kernel> kernels;
  std::vector<FunctionConstant> constants;
};

}  // namespace ingot::metal
