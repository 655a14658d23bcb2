#pragma once

// Which pointers a read from the argument block, or from a host variable, may give.

#include "compiler/analysis/offsets.hpp"
#include "compiler/job.hpp"

namespace ingot::compiler {

struct Slots {
  struct Slot {
    std::uint32_t offset;
    bool doubtful;  ///< It lies in a union, or only beside the array that is indexed.
  };
  llvm::SmallVector<Slot, 2> found;
  bool incomplete = false;  ///< Other bytes may be what the read is after.
};

/// With `as_pointer`, the bytes are used as one even where their type says otherwise.
Slots slots_read(const BlockLayout& holder, const Bytes& read, bool as_pointer);

}  // namespace ingot::compiler
