#pragma once

#include <cstring>

#include "loops/bodies.hpp"

namespace loops {

template <class T>
using Pointer = T* __restrict;

/// A peer's build of one loop. `arguments` has the address of each of the body's arguments after
/// the index. `tuning` is a `Schedule` for OpenMP, and the threads in a block for nvcc.
using Runner = void(long count, int tuning, void** arguments);

enum Schedule : int { fixed, dynamic, guided };

/// Gives the `run` of `Build<Loop, the body's type>` for the loop of this name.
template <template <class, class> class Build, class... Loops>
Runner* find_runner(const char* name, List<Loops...> /*loops*/) {
  Runner* const runners[] = {Build<Loops, decltype(&Loops::template body<Pointer>)>::run...};
  const char* const names[] = {Loops::name...};
  for (std::size_t i = 0; i < sizeof...(Loops); ++i) {
    if (std::strcmp(names[i], name) == 0) return runners[i];
  }
  return nullptr;
}

/// The program has Clang's build of this, and a module has GCC's.
extern "C" Runner* openmp_runner(const char* name);

/// These take device pointers, and do not wait.
Runner* nvcc_runner(const char* name);
void wait_for_nvcc();

}  // namespace loops
