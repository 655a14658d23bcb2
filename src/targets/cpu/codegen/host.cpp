#include "targets/cpu/codegen/host.hpp"

#include <dlfcn.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

#include "base/settings.hpp"

namespace ingot::cpu {
namespace {

Host detect() {
  const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  // What is absent comes last, since a feature that is present switches on those that it needs.
  llvm::SmallString<2048> flags;
  for (const bool wanted : {true, false}) {
    for (const auto& [name, present] : features) {
      if (present == wanted) flags.append({wanted ? ",+" : ",-", name});
    }
  }
  const bool masks =
      features.lookup("avx512bw") && features.lookup("avx512vl") && features.lookup("avx512dq");
  const unsigned bits = features.lookup("avx2") ? 256 : 128;
  const llvm::StringRef name = llvm::sys::getHostCPUName();
  const bool gathers = features.lookup("avx512fp16") && !name.starts_with("znver");
  return {name.str(), flags.substr(1).str(), masks ? 512 : bits,
          settings().cpu_masks.value_or(masks), settings().cpu_masks.value_or(gathers)};
}

}  // namespace

const Host& host() {
  static const Host detected = detect();
  return detected;
}

void* library_function(const std::string& name) {
  const auto find_in = [&](const char* file) -> void* {
    void* library = dlopen(file, RTLD_LAZY | RTLD_NODELETE);
    return library == nullptr ? nullptr : dlsym(library, name.c_str());
  };
  if (name.starts_with("_ZGV")) return find_in("libmvec.so.1");
  void* function = find_in("libm.so.6");
  return function != nullptr ? function : find_in("libgcc_s.so.1");
}

}  // namespace ingot::cpu
