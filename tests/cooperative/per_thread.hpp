#pragma once

#include <cstdint>
#include <vector>

#include <ingot/ingot.hpp>

#include "support/expect.hpp"

namespace ingot::test {

/// What `f(t)` returns in each thread `t` of one group.
template <class F>
auto per_thread(Dim3 threads, F f) {
  const Array<decltype(f(0))> out(threads.count());
  launch({.threads = threads}, [f, view = out.view()] {
    const auto t = static_cast<int>(thread_index_in_threadgroup());
    view[t] = f(t);
  });
  return out.to_vector();
}

/// `value`, which the compiler cannot see through.
template <class T>
Array<T> opaque(T value) {
  return to_device({value});
}

inline bool on_cpu() { return !device().is_gpu(); }

}  // namespace ingot::test
