#pragma once

// What on_host.hpp has, from Ingot.

#include <cassert>

#include <ingot/array/view.hpp>
#include <ingot/kernel/barrier.hpp>
#include <ingot/kernel/indexing.hpp>
#include <ingot/launch/launch.hpp>

#include "oracle/cases.hpp"

namespace oracle {

/// It lasts until the next call.
const ingot::Launch& configure(Options options, Index groups = 1, Index threads = 1);

inline Index position() { return ingot::thread_position_in_grid().x; }

inline void count_step() {}

inline void barrier() { ingot::threadgroup_barrier(ingot::mem_flags::device); }

template <class T>
T divisor(T value) {
  return value;
}

// Inlined into every case, these would take longer to compile than its kernel.

template <class T>
[[gnu::noinline]] ingot::View<T> view(T* data, Index size, Index step) {
  return {data, ingot::Shape<1>{size}, ingot::Shape<1>{step}};
}

template <class T>
[[gnu::noinline]] ingot::View<T, 2> table(T* data, Index rows, Index columns, Index row_step,
                                          Index column_step) {
  return {data, ingot::Shape<2>{rows, columns}, ingot::Shape<2>{row_step, column_step}};
}

template <class F>
void in_range(Options options, Index count, const F& kernel) {
  ingot::parallel_for(configure(options), count, kernel);
}

template <class F>
void in_rows(Options options, Index rows, Index columns, const F& kernel) {
  ingot::parallel_for(configure(options), {rows, columns}, kernel);
}

template <class F>
void in_groups(Options options, Index groups, Index threads, const F& kernel) {
  ingot::launch(configure(options, groups, threads), kernel);
}

}  // namespace oracle
