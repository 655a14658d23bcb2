// The matrix primitives as PTX: copies to panels, the signals and waits around them, and products.

#include "compiler/analysis/origins.hpp"
#include "compiler/optimize.hpp"
#include "compiler/primitives.hpp"
#include "targets/cuda/codegen/inline_ptx.hpp"
#include "targets/cuda/codegen/matrix_products.hpp"
#include "targets/cuda/codegen/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace ptx;

void lower_signal(Emitter& emit, const CallInst& call, StringRef action) {
  const Values operands{emit.shared_address(call.getArgOperand(0)), call.getArgOperand(1)};
  if (action == "reset") {
    emit.ptx("mbarrier.init.shared::cta.b64 [$0], $1;", operands);
  } else if (action == "wait") {
    emit.ptx(
        "{ .reg .pred over; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 over, [$0], $1; "
        "@!over bra AGAIN; }",
        operands);
  } else if (constant(call, 1) == 0) {
    emit.ptx("mbarrier.arrive.shared::cta.b64 _, [$0];", operands.front());
  } else {
    emit.ptx("mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], $1;", operands);
  }
}

void lower(CallInst& call, int generation) {
  const StringRef name = callee_name(call);
  Emitter emit(&call);
  if (name == "ingot_matrix_multiply") {
    multiply_panels(call, generation);
  } else if (name == "ingot_matrix_8x8") {
    call.replaceAllUsesWith(multiply_8x8(call));
  } else if (name == "ingot_matrix_wait") {
    Value* sums = call.getArgOperand(0);
    emit.store(emit.ptx("wgmma.wait_group.sync.aligned " + std::to_string(constant(call, 2)) + ";",
                        {}, emit.load(emit.getFloatTy(), sums, 0, constant(call, 1))),
               sums, 0);
  } else if (name == "ingot_matrix_publish") {
    emit.ptx("fence.proxy.async.shared::cta;");
  } else if (name == primitive::copy_async) {
    emit.ptx(
        "cp.async.cg.shared.global.L2::128B [$0], [$1], 16, $2;",
        {emit.shared_address(call.getArgOperand(0)),
         emit.CreateAddrSpaceCast(call.getArgOperand(1), emit.getPtrTy(1)), call.getArgOperand(2)});
  } else if (name.starts_with("ingot_signal_")) {
    lower_signal(emit, call, name.rsplit('_').second);
  } else if (name == "ingot_copy_chunk") {
    emit.ptx(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
        "[$0], [$1, {$2, $3, $4}], [$5];",
        {emit.shared_address(call.getArgOperand(0)), call.getArgOperand(2), call.getArgOperand(3),
         call.getArgOperand(4), call.getArgOperand(5), emit.shared_address(call.getArgOperand(6))});
  } else if (name == "ingot_copy_commit") {
    emit.ptx("cp.async.commit_group;");
  } else {
    emit.ptx("cp.async.wait_group " + std::to_string(constant(call, 0)) + ";");
  }
  call.eraseFromParent();
}

}  // namespace

void lower_matrices(Function& function, int generation) {
  Module& module = *function.getParent();
  const auto queries = calls_to(module, "ingot_in_device_memory");
  if (!queries.empty()) {
    const Origins origins(function);
    for (CallInst* call : queries) {
      const bool inside = origins.only(call->getArgOperand(0), Origins::Kind::slot);
      call->replaceAllUsesWith(ConstantInt::getBool(module.getContext(), inside));
    }
  }
  const auto is_matrix = [](const Value& value) { return role_of(value) == Role::matrix; };
  if (queries.empty() && none_of(instructions(function), is_matrix)) return;
  for (CallInst* call : queries) call->eraseFromParent();
  simplify(module);
  for (CallInst* call : all_of_kind<CallInst>(function)) {
    if (is_matrix(*call)) lower(*call, generation);
  }
  describe_primitives(module);
}

}  // namespace ingot::compiler
