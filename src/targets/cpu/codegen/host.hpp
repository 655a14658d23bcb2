#pragma once

// The processor that code is generated for.

#include <string>

namespace ingot::cpu {

struct Host {
  std::string name;
  std::string features;  ///< Empty for a level of x86-64, whose name says it all.
  unsigned vector_bits;
  /// AVX-512's, with which a masked access costs no more than a plain one. It only chooses between
  /// forms that run anywhere, so that `INGOT_CPU_MASKS` can try either on any processor.
  bool has_masks;
  /// A gather beats a load for each lane. AMD's does not, nor does Intel's before Sapphire Rapids,
  /// since the microcode against Downfall.
  bool has_fast_gathers;
};

/// The one that this process runs kernels as. That is a level of x86-64 if the program ships
/// kernels for one that the machine has, so that those serve, and agree with any that it compiles.
const Host& own_host();
/// One of `cpu_levels`, or null.
const Host* find_level(const std::string& name);

/// The one that this thread is compiling for.
const Host& host();

/// Makes that another than `own_host`, for a scope.
class HostScope {
 public:
  explicit HostScope(const Host& other);
  HostScope(const HostScope&) = delete;
  HostScope& operator=(const HostScope&) = delete;
  ~HostScope();
};

/// A function of the C library, libm, libmvec or libgcc that generated code may call; or null.
void* library_function(const std::string& name);

}  // namespace ingot::cpu
