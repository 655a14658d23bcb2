// Finds the assignments that must go through a temporary array.

#include "expression/overlap.hpp"

#include <algorithm>
#include <span>

#include <ingot/core/errors.hpp>
#include <ingot/detail/expression/plan.hpp>

#include "base/text.hpp"
#include "launch/launch.hpp"
#include "runtime/memory/allocation.hpp"
#include "runtime/memory/layout.hpp"
#include "runtime/queue/dispatch.hpp"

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
      throw Error("cannot assign to a view of " + describe_shape(space.extents, space.rank) +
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
  const runtime::Span array{found->allocation->data,
                            found->allocation->data + found->allocation->bytes};
  bool points = false;
  runtime::for_each_likely_pointer({static_cast<const std::byte*>(captures.bytes), captures.size},
                                   [&](const void* pointer) { points |= array.contains(pointer); });
  return points;
}

bool reaches_otherwise(const detail::Call& call, const Launch& config,
                       const detail::Elements& memory) {
  const std::shared_ptr<const launcher::Program> program = launcher::program_for(call, config);
  const compiler::Analysis& analysis = program->analysis();
  return analysis.blind_access != compiler::BlindAccess::none ||
         std::ranges::any_of(analysis.globals, [&](const compiler::CopiedGlobal& global) {
           const std::byte* bytes = program->host_address(global.from, nullptr);
           return bytes != nullptr && points_into({bytes, global.to.size}, memory);
         });
}

}  // namespace ingot::fused
