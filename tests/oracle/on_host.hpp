#pragma once

// Views and launches for GCC's build, which includes nothing of Ingot's.

#include "oracle/cases.hpp"

#undef assert
#define assert(condition) ((condition) ? void() : throw 1)

namespace oracle {

/// Calls `thread(state, i)` for each `i` below `count`. An exception ends only that call.
void run_threads(Index count, const void* state, void (*thread)(const void*, Index));

/// The running thread's position in the grid.
Index position();

/// Counts a step of a program that may never end. One that takes too many is left out.
void count_step();

/// No generated thread reads what another wrote.
inline void barrier() {}

inline Index checked(Index index, Index extent) {
  assert(index >= 0 && index < extent);
  return index;
}

template <class T>
T divisor(T value) {
  assert(value != 0);
  return value;
}

template <class T>
struct Table {
  T* data;
  Index rows, columns, row_step, column_step;

  T& operator[](Index row) const { return (*this)(row, 0); }
  T& operator()(Index row, Index column) const {
    return data[(checked(row, rows) * row_step) + (checked(column, columns) * column_step)];
  }
};

template <class T>
Table<T> view(T* data, Index size, Index step) {
  return {data, size, 1, step, 0};
}

template <class T>
Table<T> table(T* data, Index rows, Index columns, Index row_step, Index column_step) {
  return {data, rows, columns, row_step, column_step};
}

template <class F>
void in_range(Options /*options*/, Index count, const F& kernel) {
  run_threads(count, &kernel, [](const void* f, Index i) { (*static_cast<const F*>(f))(i); });
}

template <class F>
void in_rows(Options options, Index rows, Index columns, const F& kernel) {
  in_range(options, rows * columns, [&](Index i) { kernel(i / columns, i % columns); });
}

template <class F>
void in_groups(Options options, Index groups, Index threads, const F& kernel) {
  in_range(options, groups * threads, [&](Index) { kernel(); });
}

}  // namespace oracle
