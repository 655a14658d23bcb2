#include "targets/cpu/codegen/host.hpp"

#include <dlfcn.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

#include "base/settings.hpp"
#include "base/shipped.hpp"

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

/// How many of `cpu_levels` this machine has.
std::size_t levels_here() {
  const std::initializer_list<const char*> additions[] = {
      {"cx16", "sahf", "popcnt", "sse3", "ssse3", "sse4.1", "sse4.2"},
      {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"},
      {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}};
  const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  const auto* lacking = llvm::find_if(additions, [&](const auto& names) {
    return llvm::any_of(names, [&](const char* name) { return !features.lookup(name); });
  });
  return 1 + static_cast<std::size_t>(lacking - additions);
}

Host choose_host() {
  const std::vector<std::string> offered =
      settings().ship.empty() ? shipped_targets() : std::vector{settings().ship};
  for (std::size_t level = offered.empty() ? 0 : levels_here(); level-- > 0;) {
    if (llvm::is_contained(offered, cpu_levels[level])) return *find_level(cpu_levels[level]);
  }
  return detect();
}

constinit thread_local const Host* other_host = nullptr;

}  // namespace

const Host& own_host() {
  static const Host chosen = choose_host();
  return chosen;
}

const Host* find_level(const std::string& name) {
  const auto level = [](std::size_t index, unsigned bits) {
    return Host{cpu_levels[index], "", bits, settings().cpu_masks.value_or(bits == 512),
                settings().cpu_masks.value_or(false)};
  };
  static const std::array levels{level(0, 128), level(1, 128), level(2, 256), level(3, 512)};
  const auto* found = std::ranges::find(levels, name, &Host::name);
  return found == levels.end() ? nullptr : found;
}

const Host& host() { return other_host != nullptr ? *other_host : own_host(); }

HostScope::HostScope(const Host& other) { other_host = &other; }
HostScope::~HostScope() { other_host = nullptr; }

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
