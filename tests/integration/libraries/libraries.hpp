#pragma once

// What the suite links against. The host calls none of the functions that kernels call, so only
// the kernels can make the linker keep them.

namespace archive {

extern const int primes[4];
/// Calls `prime`, in another member of the archive.
int twice_the_prime(int index);
int prime(int index);

}  // namespace archive

namespace shared {

[[gnu::visibility("default")]] int cube(int x);
/// Launches a kernel that writes `which_binary()` to the device's `*out`, and does not wait.
[[gnu::visibility("default")]] void write_which_binary(int* out);

}  // namespace shared

/// The executable's gives 1 and the shared library's 2.
[[gnu::visibility("hidden")]] int which_binary();

namespace legacy {

float without_plugin(float x, int n);

}  // namespace legacy
