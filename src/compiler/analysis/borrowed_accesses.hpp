#pragma once

// What a kernel does to the memory that it borrows.

#include <map>

#include "compiler/analysis/origins.hpp"

namespace ingot::compiler {

/// One of the places in borrowed memory that an instruction may read or write.
struct BorrowedAccess {
  llvm::Instruction* instruction;
  llvm::Value* pointer;
  bool writes;
  std::uint32_t region;
  Bytes bytes;
  bool doubtful;
};

std::vector<BorrowedAccess> borrowed_accesses(const Origins& origins);

struct ChangedContainer {
  const HostMember* member = nullptr;
  bool proved = false;
};

/// The owner of memory that an access may overwrite, if any.
ChangedContainer changed_container(Origins& origins, const BorrowedAccess& access);

/// The regions in which threads read and write one place, each with a write that does.
std::map<std::uint32_t, const llvm::Instruction*> find_races(
    llvm::Function& entry, llvm::ArrayRef<BorrowedAccess> accesses);

}  // namespace ingot::compiler
