// With AVX-512, LLVM 22.1 deletes an instruction that puts a vector's signs in a mask register, if
// the mask only goes on to an integer register. It overlooks a later instruction that both reads
// and writes that mask. That is llvm-project#198197, which #198220 mends in LLVM 23. So each such
// mask gets one more reader, which becomes no instruction.

#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/TargetInstrInfo.h>

#include "targets/cpu/codegen/machine_passes.hpp"

namespace ingot::compiler {

using namespace llvm;

void keep_sign_masks(MachineFunction& function) {
  const TargetInstrInfo& instructions = *function.getSubtarget().getInstrInfo();
  for (MachineBasicBlock& block : function) {
    for (MachineInstr& step : make_early_inc_range(block)) {
      const StringRef name = instructions.getName(step.getOpcode());  // As in VPMOVB2MZ256kr.
      if (!name.starts_with("VPMOV") || !name.contains("2MZ")) continue;
      BuildMI(block, std::next(step.getIterator()), {}, instructions.get(TargetOpcode::FAKE_USE))
          .addReg(step.getOperand(0).getReg());
    }
  }
}

}  // namespace ingot::compiler
