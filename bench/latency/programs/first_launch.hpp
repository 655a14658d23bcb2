#pragma once

// Each first_launch program starts its device and fills its arrays, then times the way from a
// kernel's source or bitcode to the end of its first run.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

inline constexpr int length = 1 << 14;
inline constexpr int threads = 256;
inline constexpr std::size_t bytes = length * sizeof(float);

inline std::vector<float> multiples_of(float step) {
  std::vector<float> values(length);
  for (int i = 0; i < length; ++i) values[i] = step * static_cast<float>(i);
  return values;
}

/// Ends the program unless `status` is 0, which means success in CUDA, NVRTC and OpenCL.
inline void require(int status) {
  if (status == 0) return;
  std::printf("a call failed with status %d\n", status);
  std::exit(EXIT_FAILURE);
}

inline double peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

/// Prints the seconds that `launch` takes and the peak memory. The inputs are the multiples of 1
/// and 2, so `fetch` should give those of 3.
int time_first_launch(auto launch, auto fetch) {
  const auto start = std::chrono::steady_clock::now();
  launch();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  if (fetch() != multiples_of(3)) {
    std::puts("wrong results");
    return EXIT_FAILURE;
  }
  std::printf("%.9f %.0f\n", time.count(), peak_resident_bytes());
  return EXIT_SUCCESS;
}
