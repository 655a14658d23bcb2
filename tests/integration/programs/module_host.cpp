// Knows nothing of Ingot, so closing a module drops the last reference to libingot too.

#include <dlfcn.h>

#include "require.hpp"

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    void* module = dlopen(argv[i], RTLD_NOW);
    REQUIRE(module != nullptr);
    std::printf("%d ", reinterpret_cast<int (*)()>(dlsym(module, "module_compute"))());
    REQUIRE(dlclose(module) == 0);
  }
}
