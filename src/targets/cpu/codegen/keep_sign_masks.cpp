// With AVX-512, LLVM 22.1 deletes an instruction that puts a vector's signs in a mask register, if
// the mask only goes on to an integer register. It overlooks a later instruction that both reads
// and writes that mask. That is llvm-project#198197, which #198220 mends in LLVM 23. So each such
// mask gets one more reader, which becomes no instruction.

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

#include "targets/cpu/codegen/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

struct KeepSignMasks : MachineFunctionPass {
  static inline char id = 0;

  KeepSignMasks() : MachineFunctionPass(id) {}

  bool runOnMachineFunction(MachineFunction& function) override {
    const TargetInstrInfo& instructions = *function.getSubtarget().getInstrInfo();
    bool changed = false;
    for (MachineBasicBlock& block : function) {
      for (MachineInstr& step : make_early_inc_range(block)) {
        // X86's opcodes are in no installed header. These are named as VPMOVB2MZ256kr is.
        const StringRef name = instructions.getName(step.getOpcode());
        if (!name.starts_with("VPMOV") || !name.contains("2MZ")) continue;
        const Register mask = step.getOperand(0).getReg();
        BuildMI(block, std::next(step.getIterator()), {}, instructions.get(TargetOpcode::FAKE_USE))
            .addReg(mask);
        changed = true;
      }
    }
    return changed;
  }
};

}  // namespace

void keep_sign_masks() {
  // Never destroyed, since another thread may be compiling at exit.
  new RegisterTargetPassConfigCallback(
      [](TargetMachine& machine, PassManagerBase& /*passes*/, TargetPassConfig* config) {
        // This is the last pass with a public name before the one at fault.
        if (machine.getTargetTriple().isX86()) {
          config->insertPass(&PatchableFunctionID, new KeepSignMasks);
        }
      });
}

}  // namespace ingot::compiler
