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

void lower_signal(Emitter& emit, const CallInst& call, StringRef name) {
  const Values operands{emit.shared_address(call.getArgOperand(0)), call.getArgOperand(1)};
  if (name == primitive::signal_reset) {
    emit.ptx("mbarrier.init.shared::cta.b64 [$0], $1;", operands);
  } else if (name == primitive::signal_wait) {
    emit.ptx(
        "{ .reg .pred over; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 over, [$0], $1; "
        "@!over bra AGAIN; }",
        operands);
  } else if (name == primitive::signal_arrive_in) {
    emit.ptx(
        "{ .reg .b32 there; mapa.shared::cluster.u32 there, $0, $1; "
        "mbarrier.arrive.shared::cluster.b64 _, [there]; }",
        operands);
  } else if (constant(call, 1) == 0) {
    emit.ptx("mbarrier.arrive.shared::cta.b64 _, [$0];", operands.front());
  } else {
    emit.ptx("mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], $1;", operands);
  }
}

void lower_chunk(Emitter& emit, const CallInst& call, bool stores) {
  Values operands{emit.shared_address(call.getArgOperand(stores ? 1 : 0))};
  operands.append(call.arg_begin() + 2, call.arg_begin() + 6);
  if (stores) {
    emit.ptx(
        "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [$1, {$2, $3, $4}], [$0]; "
        "cp.async.bulk.commit_group;",
        operands);
    return;
  }
  operands.push_back(emit.shared_address(call.getArgOperand(6)));
  const std::string copy =
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes";
  const std::string places = " [$0], [$1, {$2, $3, $4}], [$5]";
  emit.ptx(
      constant(call, 7) == 0 ? copy + places + ";" : copy + ".multicast::cluster" + places + ", 3;",
      operands);
}

void lower(CallInst& call, int generation) {
  const StringRef name = callee_name(call);
  Emitter emit(&call);
  emit.mark = name;
  if (name == primitive::matrix_multiply) {
    multiply_panels(call, generation);
  } else if (name == primitive::matrix_8x8) {
    call.replaceAllUsesWith(multiply_8x8(call));
  } else if (name == primitive::matrix_wait) {
    Value* sums = call.getArgOperand(0);
    emit.store(emit.ptx("wgmma.wait_group.sync.aligned " + std::to_string(constant(call, 2)) + ";",
                        {}, emit.load(emit.getFloatTy(), sums, 0, constant(call, 1))),
               sums, 0);
  } else if (name == primitive::matrix_publish) {
    emit.ptx("fence.proxy.async.shared::cta;");
  } else if (name == primitive::copy_async) {
    emit.ptx(
        "cp.async.cg.shared.global.L2::128B [$0], [$1], 16, $2;",
        {emit.shared_address(call.getArgOperand(0)),
         emit.CreateAddrSpaceCast(call.getArgOperand(1), emit.getPtrTy(1)), call.getArgOperand(2)});
  } else if (is_contained({primitive::signal_reset, primitive::signal_arrive,
                           primitive::signal_arrive_in, primitive::signal_wait},
                          name)) {
    lower_signal(emit, call, name);
  } else if (name == primitive::copy_chunk || name == primitive::store_chunk) {
    lower_chunk(emit, call, name == primitive::store_chunk);
  } else if (name == primitive::store_wait) {
    emit.ptx("cp.async.bulk.wait_group.read " + std::to_string(constant(call, 0)) + ";");
  } else if (name == primitive::source_prefetch) {
    emit.ptx("prefetch.tensormap [$0];", call.getArgOperand(0));
  } else if (name == primitive::pair_barrier) {
    emit.ptx(
        "fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed; "
        "barrier.cluster.wait;");
  } else if (name == primitive::follow_launch) {
    emit.ptx("griddepcontrol.wait; griddepcontrol.launch_dependents;");
  } else if (name == primitive::copy_commit) {
    emit.ptx("cp.async.commit_group;");
  } else {
    emit.ptx("cp.async.wait_group " + std::to_string(constant(call, 0)) + ";");
  }
  call.eraseFromParent();
}

}  // namespace

void lower_matrices(Function& function, int generation) {
  Module& module = *function.getParent();
  const auto queries = calls_to(module, primitive::in_device_memory);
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

bool has_lowered(Function& function, ArrayRef<StringRef> primitives) {
  return any_of(all_of_kind<CallInst>(function), [&](const CallInst* call) {
    return call->isInlineAsm() &&
           any_of(primitives, [&](StringRef name) { return call->hasFnAttr(name); });
  });
}

}  // namespace ingot::compiler
