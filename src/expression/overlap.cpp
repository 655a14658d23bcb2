// Finds the assignments that must go through a temporary array.

#include <cstring>
#include <span>

#include <ingot/core/errors.hpp>
#include <ingot/expression/plan.hpp>

#include "runtime/allocation.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/layout.hpp"
#include "runtime/text.hpp"

namespace ingot::fused {
namespace {

runtime::Span span_of(const Space& space, const Operand& operand) {
  return runtime::span_of({const_cast<void*>(operand.data), operand.element_bytes, space.rank,
                           space.extents, operand.strides});
}

/// Then each element is read only by the thread that writes it.
bool coincide(const Space& space, const Operand& a, const Operand& b) {
  bool same = a.data == b.data && a.element_bytes == b.element_bytes;
  for (int d = 0; d < space.rank; ++d)
    same &= space.extents[d] == 1 || a.strides[d] == b.strides[d];
  return same;
}

}  // namespace

bool has_hazard(const Space& space) {
  const Operand& out = space.operands[0];
  for (int d = 0; d < space.rank; ++d) {
    if (space.extents[d] > 1 && out.strides[d] == 0) {
      throw Error("cannot assign to a view of " +
                  runtime::describe_shape(space.extents, space.rank) +
                  " that repeats its elements along dimension " + std::to_string(d) +
                  ". Reduce along that dimension, or assign to an array of its own.");
    }
  }
  const runtime::Span written = span_of(space, out);
  for (const Operand& input : std::span(space.operands + 1, space.count - 1)) {
    if (input.element_bytes > 0 && !coincide(space, out, input) &&
        written.overlaps(span_of(space, input))) {
      return true;
    }
  }
  return false;
}

bool points_into(const Captures& captures, const detail::Elements& memory) {
  const std::optional<runtime::Located> found = runtime::locate(memory.data);
  if (!found) return false;
  const detail::Owner owner(found->allocation);
  const auto first = reinterpret_cast<std::uintptr_t>(found->allocation->data);
  for (std::size_t at = 0; at + sizeof(void*) <= captures.size; at += sizeof(void*)) {
    std::uintptr_t word = 0;
    std::memcpy(&word, static_cast<const std::byte*>(captures.bytes) + at, sizeof word);
    if (word - first < found->allocation->capacity) return true;
  }
  return false;
}

}  // namespace ingot::fused
