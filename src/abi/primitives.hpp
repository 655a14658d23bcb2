#pragma once

// The functions that the headers, the plugin, the passes and the targets know by name. A primitive
// `x` is the symbol `ingot_x`, and `primitive::x` is that text. Those with no comment here are
// described where a header declares them, or where a target's built-ins define them.

#include <cstdint>

namespace ingot::abi {

/// What a primitive is to the compiler, which tells LLVM from this how its calls may move.
enum class Role : std::uint8_t {
  none,      ///< A kernel that is being validated may not call it.
  constant,  ///< The same throughout a launch.
  range,     ///< The index of a `parallel_for`.
  geometry,  ///< Depends on groups and threads, which a `parallel_for` does not show.
  group,     ///< Threadgroup memory.
  barrier,
  simd,
  matrix,  ///< Of <ingot/detail/matrix/primitives.hpp>.
  failure,
  other,
};

/// Calls `X(name, role)` for each.
#define INGOT_PRIMITIVES(X)                                                                   \
  X(header, constant)                                                                         \
  X(launch_seed, constant)                                                                    \
  X(thread_rank, constant)                                                                    \
  X(thread_state, constant)                                                                   \
  X(read_only, constant)                                                                      \
  X(threadgroup_base, constant)                                                               \
  X(frame, constant)                                                                          \
  X(lane, constant) /* Which lane of the CPU's vector this thread is */                       \
  X(failure_record, constant)                                                                 \
  X(first_lanes, constant)                                                                    \
  X(known, constant)                                                                          \
  X(threadgroup_taken, constant)                                                              \
  X(in_device_memory, constant)                                                               \
  X(reaches, constant) /* (Reach*, start, bytes) */                                           \
  X(heap, constant)    /* The `Heap` in the block */                                          \
  X(heap_shard, constant)                                                                     \
  X(heap_bytes, constant)                                                                     \
  X(in_heap, constant)                                                                        \
  X(heap_allocate, other)                                                                     \
  X(heap_free, other)                                                                         \
  X(heap_room, other)                                                                         \
  X(heap_chain, other)                                                                        \
  X(heap_unwind, other)                                                                       \
  X(host_code, constant)      /* (index): its address on the host, until `place_host_code` */ \
  X(frame_variable, constant) /* (address, number): tells `Origins` which it is */            \
  X(shared_stack, constant)                                                                   \
  X(enter_stack, other)                                                                       \
  X(leave_stack, other)                                                                       \
  X(range_index, range)                                                                       \
  X(thread_position, geometry)                                                                \
  X(thread_index, geometry)                                                                   \
  X(group_position, geometry)                                                                 \
  X(group_size, geometry)                                                                     \
  X(group_count, geometry)                                                                    \
  X(dynamic_memory_size, geometry)                                                            \
  X(threadgroup_memory, group)                                                                \
  X(threadgroup_stages, group)                                                                \
  X(threadgroup_scratch, group)                                                               \
  X(dynamic_memory, group)                                                                    \
  X(barrier, barrier)                                                                         \
  X(barrier_at, barrier) /* (site): what `number_sites` makes of `barrier` */                 \
  X(simd_active, simd)                                                                        \
  X(simd_converge, simd) /* (rank): of all live lanes, those at the lowest rank go on */      \
  X(simd_shuffle, simd)                                                                       \
  X(simd_ballot, simd)                                                                        \
  X(simd_barrier, simd)                                                                       \
  X(copy_async, matrix)                                                                       \
  X(copy_commit, matrix)                                                                      \
  X(copy_wait, matrix)                                                                        \
  X(copy_chunk, matrix)                                                                       \
  X(store_chunk, matrix)                                                                      \
  X(store_wait, matrix)                                                                       \
  X(source_prefetch, matrix)                                                                  \
  X(pair_barrier, matrix)                                                                     \
  X(follow_launch, matrix)                                                                    \
  X(matrix_publish, matrix)                                                                   \
  X(matrix_multiply, matrix)                                                                  \
  X(matrix_wait, matrix)                                                                      \
  X(matrix_8x8, matrix)                                                                       \
  X(matrix_8x8_float, matrix)                                                                 \
  X(signal_reset, matrix)                                                                     \
  X(signal_arrive, matrix)                                                                    \
  X(signal_arrive_in, matrix)                                                                 \
  X(signal_wait, matrix)                                                                      \
  X(failure, failure)    /* (kind, message, index, extent), until `number_sites` */           \
  X(failure_at, failure) /* (site, index, extent), until `retire_on_failure` */               \
  X(fence, other)                                                                             \
  X(refuse, other)                                                                            \
  X(require_constant, other)                                                                  \
  X(print, other)                                                                             \
  X(printf, other) /* The C library's ways to print, until `lower_prints` */                  \
  X(print_reserve, other)                                                                     \
  X(record_failure, other) /* (site, index, extent, x, y, z) */                               \
  X(launch_failed, other)                                                                     \
  X(gives_up, other)      /* (Watch*, seen): whether to leave a loop of a failed launch */    \
  X(waits_in_vain, other) /* The same for loops with a barrier or a SIMD-group function */    \
  X(clock, other)                                                                             \
  X(check_span, other)                                                                        \
  X(yield, other) /* Lets the other threads of the group run */                               \
  X(choose_threads, other)                                                                    \
  X(own_table, none) /* (pointer): the same, if it leads into a table of the kernel's */      \
  X(kernel_source, none)                                                                      \
  X(block_type, none)                                                                         \
  X(register_unit, none)                                                                      \
  X(unregister_unit, none)                                                                    \
  X(in_kernel, none)                                                                          \
  X(target_trait, none)                                                                       \
  X(retain, none)                                                                             \
  X(release, none)                                                                            \
  X(fail, none)                                                                               \
  X(fail_bounds, none)                                                                        \
  X(fail_shapes, none)                                                                        \
  X(body, none)                                                                               \
  X(setting, none)                                                                            \
  X(reply, none)                                                                              \
  X(resume_point, none)                                                                       \
  X(suspend, none)                                                                            \
  X(thread_in_turn, none)                                                                     \
  X(checks_will_pass, none)

namespace primitive {
inline constexpr const char* prefix = "ingot_";
#define INGOT_NAME(name, role) inline constexpr const char* name = "ingot_" #name;
INGOT_PRIMITIVES(INGOT_NAME)
#undef INGOT_NAME
}  // namespace primitive

}  // namespace ingot::abi
