#pragma once

// This machine, as generated code sees it.

#include <string>

namespace ingot::cpu {

struct Host {
  std::string name;
  std::string features;
  unsigned vector_bits;
  /// AVX-512's, with which a masked access costs no more than a plain one. It only chooses between
  /// forms that run anywhere, so that `INGOT_CPU_MASKS` can try either on any processor.
  bool has_masks;
  /// A gather beats a load for each lane. AMD's does not, nor does Intel's before Sapphire Rapids,
  /// since the microcode against Downfall.
  bool has_fast_gathers;
};

const Host& host();

/// A function of the C library, libm, libmvec or libgcc that generated code may call; or null.
void* library_function(const std::string& name);

}  // namespace ingot::cpu
