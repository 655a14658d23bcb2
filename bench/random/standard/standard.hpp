#pragma once

#include <cstdint>
#include <span>

/// The standard library's generators.
namespace standard {

void twister(std::span<std::uint32_t> out);
void normal(std::span<float> out);
void normal(std::span<double> out);

}  // namespace standard
