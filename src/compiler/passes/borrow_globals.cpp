// A kernel has only a copy of a global variable that it reads. One that it writes is borrowed
// instead, as is one whose nodes lead back to it: the block gets a reference to it. Needs: callees
// inlined.

#include <llvm/Analysis/ValueTracking.h>

#include "compiler/analysis/origins.hpp"
#include "compiler/ir.hpp"
#include "compiler/objection.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

bool is_used_only_in(const Constant& value, const Function& function) {
  return all_of(value.users(), [&](const User* user) {
    if (const auto* step = dyn_cast<Instruction>(user)) return step->getFunction() == &function;
    return isa<ConstantExpr>(user) && is_used_only_in(*cast<Constant>(user), function);
  });
}

/// Through private memory a pointer only may lead to a variable, and `guard_pointers` tests that.
SetVector<const Value*> written_variables(Function& entry) {
  SetVector<const Value*> written;
  const Origins origins(entry);
  for (const Origins::Access& access : origins.accesses()) {
    if (!access.writes || access.escapes) continue;
    SmallVector<const Value*> direct;
    getUnderlyingObjects(access.pointer, direct, nullptr, 0);
    const bool private_too = origins.may_be(access.pointer, Origins::Kind::local);
    for (const Origins::Object& object : origins.of(access.pointer)) {
      if (object.kind == Origins::Kind::holder && isa<GlobalVariable>(object.value) &&
          ((!private_too && !object.doubtful) || is_contained(direct, object.value))) {
        written.insert(object.value);
      }
    }
  }
  return written;
}

void borrow(Job& job, GlobalVariable& variable, const Place& place) {
  HostType type = HostType::of(variable);
  type.size = static_cast<std::int64_t>(BlockLayout::of(variable).size);
  type.alignment = variable.getAlign().value_or(Align(16)).value();
  const std::uint64_t offset = job.extend_block(sizeof(void*), Align::Of<void*>());
  job.block.fields.push_back({static_cast<std::uint32_t>(offset), 8, FieldKind::pointer});
  job.block.record_on(*job.entry);
  const HostMember reference{{.kind = abi::loan::Kind::object, .hold = abi::loan::Hold::bound},
                             type.to_node(variable.getContext())};
  add_to_block_type(*job.entry, {.members = {reference}}, static_cast<std::int64_t>(offset),
                    variable_name(variable));
  plan_of(job).globals.push_back({place.unit, place.global, offset});
  replace_global(variable, *job.entry, [&](IRBuilderBase& builder) {
    return builder.CreateLoad(
        builder.getPtrTy(),
        builder.CreateInBoundsPtrAdd(job.entry->getArg(0), builder.getInt64(offset)));
  });
}

}  // namespace

void borrow_globals(Job& job) {
  if (job.is_export() || job.request.borrowing == Borrowing::none ||
      none_of(job.module->globals(), [](const auto& variable) { return host_place(variable); })) {
    return;
  }
  SetVector<const Value*> variables = written_variables(*job.entry);
  for (const GlobalVariable& variable : job.module->globals()) {
    // Those that start so guard static locals.
    const bool may_go_stale = job.request.borrowing == Borrowing::in_place &&
                              !original_name(variable).starts_with("_ZGV");
    if (may_go_stale || HostType::of(variable).has_head()) variables.insert(&variable);
  }
  for (const Value* written : variables) {
    auto& variable = *const_cast<GlobalVariable*>(cast<GlobalVariable>(written));
    const std::optional<Place> place = host_place(variable);
    const auto holds = [&](const NumberedPin& pin) { return pin.holder == &variable; };
    variable.removeDeadConstantUsers();
    if (place && BlockLayout::of(variable).size != 0 && !variable.hasMetadata(objection_metadata) &&
        none_of(job.numbered, holds) && is_used_only_in(variable, *job.entry)) {
      borrow(job, variable, *place);
    }
  }
}

}  // namespace ingot::compiler
