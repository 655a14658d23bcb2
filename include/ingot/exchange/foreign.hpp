#pragma once

// The part of DLPack exchange that needs none of DLPack's types, and so can be in the library.

#include <string>

#include <ingot/array/storage.hpp>
#include <ingot/exchange/element.hpp>

namespace ingot::detail {

[[noreturn]] INGOT_API void refuse_tensor(const std::string& reason);
/// Throws unless a tensor has the wanted type and rank, and a shape that an array can have.
INGOT_API void check_tensor(ElementType type, const Index* extents, int rank, ElementType wanted,
                            int wanted_rank, bool aligned);

/// The N of "cuda:N", and 0 for the CPU.
INGOT_API int gpu_ordinal(Device device);
INGOT_API Device gpu_with_ordinal(int ordinal);

/// Waits for the work on every queue that uses these elements.
INGOT_API void await_users(const Elements& elements);

}  // namespace ingot::detail
