// The library that Clang loads. It uses no LLVM symbol, so any Clang can load it and be told that
// it is the wrong one, where the pass itself would fail with an undefined symbol.

#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

/// Laid out as `llvm::PassPluginLibraryInfo`.
struct PluginInfo {
  std::uint32_t api_version;
  const char* name;
  const char* version;
  void (*register_callbacks)(void*);
  void (*before_codegen)();
};

[[noreturn]] void stop(const std::string& message) {
  std::fprintf(stderr, "error: %s\n", message.c_str());
  std::exit(EXIT_FAILURE);
}

void check_host_version() {
  using GetVersion = void (*)(unsigned*, unsigned*, unsigned*);
  unsigned major = 0;
  unsigned minor = 0;
  unsigned patch = 0;
  if (auto get = reinterpret_cast<GetVersion>(dlsym(RTLD_DEFAULT, "LLVMGetVersion"))) {
    get(&major, &minor, &patch);
  }
  if (major == __clang_major__) return;
  stop("Ingot's plugin is built for Clang " + std::to_string(__clang_major__) + ", but " +
       (major == 0 ? "an older Clang" : "Clang " + std::to_string(major)) +
       " loaded it. Compile files that launch kernels with ingot-c++.");
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the name that Clang looks up.
extern "C" [[gnu::visibility("default")]] PluginInfo llvmGetPassPluginInfo() {
  check_host_version();
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&stop), &self);
  std::string path = self.dli_fname;
  path = path.substr(0, path.rfind('/') + 1) + "libingot_pass.so";
  void* pass = dlopen(path.c_str(), RTLD_NOW);
  if (pass == nullptr) stop(std::string("cannot load Ingot's pass: ") + dlerror());
  return reinterpret_cast<PluginInfo (*)()>(dlsym(pass, "ingot_pass_info"))();
}
