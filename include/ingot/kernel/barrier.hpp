#pragma once

#include <atomic>
#include <cstdint>

#include <ingot/kernel/primitives.hpp>

namespace ingot {

/// The memory whose accesses a barrier or fence orders. Combine them with `|`.
enum class mem_flags : std::uint8_t {
  none = 0,
  device = 1,
  threadgroup = 2,
  texture = 4,
  threadgroup_imageblock = 8,
};

constexpr mem_flags operator|(mem_flags a, mem_flags b) {
  return static_cast<mem_flags>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

/// The threads that a barrier or fence synchronises with.
enum class thread_scope : std::uint8_t { thread, simdgroup, threadgroup, device };

namespace detail {

inline void require_constants(mem_flags flags, std::memory_order order, thread_scope scope) {
  ingot_require_constant(static_cast<int>(flags), "the memory flags must be a constant");
  ingot_require_constant(static_cast<int>(order), "the memory order must be a constant");
  ingot_require_constant(static_cast<int>(scope), "the thread scope must be a constant");
}

}  // namespace detail

/// Orders this thread's accesses to the memory in `flags`, as the threads in `scope` see them.
inline void atomic_thread_fence(mem_flags flags, std::memory_order order,
                                thread_scope scope = thread_scope::device) {
  detail::require_constants(flags, order, scope);
  if (flags == mem_flags::none || order == std::memory_order_relaxed) return;
  // No thread outside the group can see threadgroup memory.
  const bool narrow = flags == mem_flags::threadgroup && scope == thread_scope::device;
  ingot_fence(static_cast<int>(order),
              static_cast<int>(narrow ? thread_scope::threadgroup : scope));
}

/// Waits for every thread of the group that has not returned or failed.
inline void threadgroup_barrier(mem_flags flags = mem_flags::none,
                                std::memory_order order = std::memory_order_seq_cst,
                                thread_scope scope = thread_scope::threadgroup) {
  detail::require_constants(flags, order, scope);
  if (scope > thread_scope::threadgroup) atomic_thread_fence(flags, order, scope);
  ingot_barrier();
  if (scope > thread_scope::threadgroup) atomic_thread_fence(flags, order, scope);
}

inline void threadgroup_barrier(mem_flags flags, thread_scope scope) {
  threadgroup_barrier(flags, std::memory_order_seq_cst, scope);
}

/// Waits for the active threads of the SIMD-group.
inline void simdgroup_barrier(mem_flags flags = mem_flags::none,
                              std::memory_order order = std::memory_order_seq_cst,
                              thread_scope scope = thread_scope::simdgroup) {
  detail::require_constants(flags, order, scope);
  if (scope > thread_scope::simdgroup) atomic_thread_fence(flags, order, scope);
  ingot_simd_barrier(ingot_simd_active());
  if (scope > thread_scope::simdgroup) atomic_thread_fence(flags, order, scope);
}

inline void simdgroup_barrier(mem_flags flags, thread_scope scope) {
  simdgroup_barrier(flags, std::memory_order_seq_cst, scope);
}

}  // namespace ingot
