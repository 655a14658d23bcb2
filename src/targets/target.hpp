#pragma once

// What a back end gives the rest of Ingot. Each is a folder beside this file with one `Family`, and
// a line in registry.cpp. Any thread may call all of it.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "abi/signature.hpp"
#include "compiler/compiler.hpp"
#include "runtime/device/backend.hpp"

namespace ingot::targets {

/// What kernels are compiled for: this processor, one generation of a GPU, or one version of a
/// language. Never destroyed, so its address stands for it.
class Target {
 public:
  virtual ~Target() = default;

  /// For people, as "sm_90".
  [[nodiscard]] virtual std::string name() const = 0;
  /// Everything about it that its code depends on, for cache keys.
  [[nodiscard]] virtual std::string identity() const = 0;
  /// What kernels may ask: its matrix unit, its threadgroup memory, and so on.
  [[nodiscard]] virtual compiler::Traits traits() const = 0;
  /// The second stage of the compiler. Its device can load the result, unless it was observed.
  [[nodiscard]] virtual abi::Binary build(const compiler::Request& request,
                                          const compiler::Analysis& analysis,
                                          const abi::Facts& facts,
                                          const compiler::Observer& observer) const = 0;

  // For kernels that are shipped, to any machine that has a target of this `name`.
  [[nodiscard]] virtual std::string portable_identity() const { return identity(); }
  [[nodiscard]] virtual abi::Binary build_portable(const compiler::Request& request,
                                                   const compiler::Analysis& analysis,
                                                   const abi::Facts& facts) const {
    return build(request, analysis, facts, {});
  }

  const char* extension = "";    ///< Of a file of its code as text.
  std::optional<Device> device;  ///< The one that runs its code, if any does.
  /// It merges the accesses of neighbouring threads, so alignment and the shape of a group matter.
  bool coalesces = false;
  /// In a run that ships for a target which the machine lacks: the one that runs its kernels.
  const Target* understudy = nullptr;
};

/// One kernel of code that another compiler made.
struct ForeignKernel {
  abi::Signature signature;
  std::size_t threadgroup_bytes;  ///< Static.
  std::shared_ptr<const runtime::Executable> executable;
};

using Choice = decltype(CompileOptions::target);

/// A back end: its devices, and its targets.
struct Family : runtime::DeviceKind {
  /// The target for `choice` on `device`, or null if that is another family's.
  const Target* (*choose)(Device device, const Choice& choice);
  /// The choice that `INGOT_DUMP_TARGET` spells so, if it is this family's. May be null.
  std::optional<Choice> (*parse)(std::string_view text) = nullptr;
  /// Loads a file of code, which `origin` names in errors, if it is this family's. May be null.
  std::optional<std::vector<ForeignKernel>> (*load)(Device device, const std::string& code,
                                                    const std::string& origin) = nullptr;
};

// The registry asks each family in turn.

const Target& choose(Device device, const Choice& choice = {});
Choice parse(std::string_view text);
std::vector<ForeignKernel> load(Device device, const std::string& code, const std::string& origin);

}  // namespace ingot::targets
