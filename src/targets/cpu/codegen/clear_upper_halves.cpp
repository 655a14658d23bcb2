// A 32-bit instruction clears the upper half of its register, so LLVM widens its result for free.
// But LLVM 22.1 may later find that the instruction adds zero, and leave a copy in its place, which
// clears nothing. That is llvm-project#213979, which no release mends yet. So a copy that is
// widened in this way is followed by a real move.

#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>

#include "targets/cpu/codegen/machine_passes.hpp"

namespace ingot::compiler {

using namespace llvm;

void clear_upper_halves(MachineFunction& function) {
  const TargetInstrInfo& instructions = *function.getSubtarget().getInstrInfo();
  const TargetRegisterInfo& layout = *function.getSubtarget().getRegisterInfo();
  MachineRegisterInfo& registers = function.getRegInfo();
  static const unsigned move = *find_if(seq(instructions.getNumOpcodes()), [&](unsigned opcode) {
    return instructions.getName(opcode) == "MOV32rr";
  });
  for (MachineBasicBlock& block : function) {
    for (MachineInstr& widening : block) {
      if (!widening.isSubregToReg() ||
          layout.getSubRegIdxSize(widening.getOperand(3).getImm()) != 32) {
        continue;
      }
      MachineOperand& half = widening.getOperand(2);
      const MachineInstr* source = registers.getVRegDef(half.getReg());
      if (source == nullptr || !source->isCopy()) continue;
      const Register cleared = registers.cloneVirtualRegister(half.getReg());
      BuildMI(block, widening, {}, instructions.get(move), cleared).add(half);
      half.setReg(cleared);
    }
  }
}

}  // namespace ingot::compiler
