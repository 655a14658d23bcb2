#pragma once

// What a kernel does to the memory that it borrows.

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

/// A write to a place that other threads read and write too.
struct Race {
  const BorrowedAccess* write;
  /// Otherwise the launch's arguments may keep threads from it.
  bool certain = true;
  /// Then a thread past this one that reaches it shows that several do.
  std::uint64_t first_thread = 0;
};

std::vector<Race> find_races(llvm::Function& entry, llvm::ArrayRef<BorrowedAccess> accesses);
/// What is wrong, and the way out.
std::string describe(const Race& race, const Regions& regions);

}  // namespace ingot::compiler
