#include "targets/cpu/codegen/machine_passes.hpp"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

namespace ingot::compiler {
namespace {

using namespace llvm;

template <auto run>
struct MachinePass : MachineFunctionPass {
  static inline char id = 0;

  MachinePass() : MachineFunctionPass(id) {}

 protected:
  void getAnalysisUsage(AnalysisUsage& usage) const override {
    usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(MachineFunction& function) override {
    run(function);
    return true;
  }
};

void insert_passes(TargetMachine& machine, PassManagerBase& /*passes*/, TargetPassConfig* config) {
  // Without optimisation, neither fault arises.
  if (!machine.getTargetTriple().isX86() || machine.getOptLevel() == CodeGenOptLevel::None) return;
  config->insertPass(&PeepholeOptimizerLegacyID, new MachinePass<clear_upper_halves>);
  // This is the last pass with a public name before the one at fault.
  config->insertPass(&PatchableFunctionID, new MachinePass<keep_sign_masks>);
}

}  // namespace

void add_machine_passes() {
  // Never destroyed, since another thread may be compiling at exit.
  [[maybe_unused]] static const auto* callback =
      new RegisterTargetPassConfigCallback(insert_passes);
}

}  // namespace ingot::compiler
