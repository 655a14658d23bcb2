#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <gtest/gtest.h>

#include <ingot/ingot.hpp>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  // A test is of its launch's own variant, unless it asks otherwise.
  setenv("INGOT_COMPILE", "wait", 0);
  const char* wanted = std::getenv("INGOT_DEVICE");
  if (wanted != nullptr && std::string_view(wanted) == "cuda" && ingot::devices().size() == 1) {
    if (ingot::detail::gpu_driver_is_broken()) {
      std::puts(ingot::why_no_gpu().c_str());
      return EXIT_FAILURE;
    }
    std::puts("skipped: this machine has no NVIDIA GPU");
    return 77;
  }
  return RUN_ALL_TESTS();
}
