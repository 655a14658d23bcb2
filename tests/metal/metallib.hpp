#pragma once

// Writes .metallib files, as Apple's compiler would from the same AIR.

#include <cstdint>
#include <string>
#include <vector>

namespace ingot::test {

struct AirFunction {
  std::string name;
  std::string module;     ///< Bitcode, or any other bytes.
  std::uint8_t type = 2;  ///< A kernel.
};

/// The bitcode of LLVM assembly, with AIR's triple and layout.
std::string assemble_air(const std::string& text);

std::string make_metallib(const std::vector<AirFunction>& functions);

/// The metadata of the parameter at `place`: a buffer of `type` at that same index.
std::string air_buffer(int place, const std::string& type, int size, int space = 1);
/// That of a parameter with an attribute, such as "thread_position_in_grid".
std::string air_attribute(int place, const std::string& attribute,
                          const std::string& type = "uint");
/// Declares `@name` a kernel with those parameters.
std::string air_kernel(const std::string& name, const std::vector<std::string>& parameters,
                       const std::string& attributes = "");

}  // namespace ingot::test
