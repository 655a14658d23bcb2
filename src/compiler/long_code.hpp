#pragma once

// Some of LLVM's passes take time that grows with the square of a function's length, and gain
// little in code that is long enough for that to show. They are left out there.

#include <llvm/IR/Module.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/IR/PassInstrumentation.h>

namespace ingot::compiler {

bool is_long(const llvm::Function& function);

/// InstCombine holds a comparison against every branch on one of its operands, and a product
/// against every other use of a factor. Where those are many, this passes the later ones through
/// calls, which the caller must replace by their first arguments.
llvm::SmallVector<llvm::WeakVH> hide_crowded_values(llvm::Function& function);

/// LCSSA tries each value that leaves a loop at every way out. Where those are many, this gives it
/// the phis that it would keep.
void close_many_exits(llvm::Function& function);

/// For passes on IR. It adds no callback if `module` has only short functions.
void spare_long_code(const llvm::Module& module, bool has_target,
                     llvm::PassInstrumentationCallbacks& callbacks);

/// For the passes that generate `module`'s code, for as long as it lives.
class LongCodeGate : public llvm::OptPassGate {
 public:
  explicit LongCodeGate(const llvm::Module& module);
  LongCodeGate(const LongCodeGate&) = delete;
  LongCodeGate& operator=(const LongCodeGate&) = delete;
  ~LongCodeGate() override;

  [[nodiscard]] bool shouldRunPass(llvm::StringRef pass, llvm::StringRef unit) const override;
  [[nodiscard]] bool isEnabled() const override { return !long_units_.empty(); }

 private:
  struct Unit {
    bool is_long;
    bool has_many_multiples;
    bool has_many_constant_loads;
  };

  llvm::LLVMContext& context_;
  llvm::OptPassGate& previous_;
  llvm::StringMap<Unit> long_units_;
  bool many_loops_ = false;
};

}  // namespace ingot::compiler
