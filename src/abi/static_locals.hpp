#pragma once

// How the plugin and the compiler find a static local that is initialised at run time, and what the
// one tells the other about it.

#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Instructions.h>

#include <optional>

namespace ingot::embedded {

/// A guard's symbol is its variable's, with this in place of `_Z`.
inline constexpr const char* guard_prefix = "_ZGVZ";

/// On a guard: the place in `Unit::globals` of a host function, `void()`, that initialises its
/// variable unless that has been done. There is none if the initialiser uses arguments or locals.
inline constexpr const char* initializer_metadata = "ingot.initializer";

/// On a host variable that nothing changes once it is initialised.
inline constexpr const char* settled_metadata = "ingot.settled";

/// A branch on whether the first byte of a global variable is 0, as Clang tests a guard.
struct GuardTest {
  llvm::GlobalVariable* guard;
  llvm::LoadInst* load;
  llvm::BasicBlock* unset;
  llvm::BasicBlock* set;
};

/// The test that ends `block`, if it has that form. The caller checks that the variable is a guard.
inline std::optional<GuardTest> guard_test(llvm::BasicBlock& block) {
  using namespace llvm;
  const auto* branch = dyn_cast<BranchInst>(block.getTerminator());
  if (branch == nullptr || !branch->isConditional()) return std::nullopt;
  const auto* test = dyn_cast<ICmpInst>(branch->getCondition());
  if (test == nullptr || !test->isEquality()) return std::nullopt;
  Value* byte = test->getOperand(0);
  if (const auto* frozen = dyn_cast<FreezeInst>(byte)) byte = frozen->getOperand(0);
  auto* load = dyn_cast<LoadInst>(byte);
  const auto* zero = dyn_cast<ConstantInt>(test->getOperand(1));
  auto* guard = load == nullptr ? nullptr : dyn_cast<GlobalVariable>(load->getPointerOperand());
  if (guard == nullptr || zero == nullptr || !zero->isZero()) return std::nullopt;
  const unsigned side = test->getPredicate() == CmpInst::ICMP_EQ ? 0 : 1;
  return GuardTest{guard, load, branch->getSuccessor(side), branch->getSuccessor(1 - side)};
}

}  // namespace ingot::embedded
