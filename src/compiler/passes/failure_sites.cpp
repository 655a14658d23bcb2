// A failing thread records only a number. The text and the call chain for each number stay on the
// host, in `KernelInfo::sites`.

#include <map>

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {

using namespace llvm;

namespace {

std::string message_of(const CallInst& failure) {
  const std::string text = literal_of(failure.getArgOperand(1)).value_or("");
  const std::string type = failure.getFnAttr(thrown_attribute).getValueAsString().str();
  return type + (type.empty() || text.empty() ? "" : ": ") + text;
}

}  // namespace

void number_sites(Job& job) {
  std::vector<Site>& sites = job.result.info.sites;
  // Copies that unrolling made share their site.
  std::map<std::pair<const MDNode*, const Value*>, std::size_t> numbers;
  for (CallInst* call : all_of_kind<CallInst>(*job.entry)) {
    const Role role = role_of(*call);
    if (role != Role::failure && role != Role::barrier) continue;
    const bool barrier = role == Role::barrier;
    const Value* message = barrier ? call->getCalledOperand() : call->getArgOperand(1);
    const auto [entry, fresh] =
        numbers.try_emplace({call->getDebugLoc().getAsMDNode(), message}, sites.size());
    if (fresh && barrier) {
      sites.push_back({FailureKind::barrier, source_place(*call), call_chain(*call)});
    } else if (fresh) {
      sites.push_back({static_cast<FailureKind>(constant_argument(*call, 0).value_or(0)),
                       message_of(*call), call_chain(*call)});
    }
    if (fresh) job.result.places.push_back(source_place(*call));

    IRBuilder<> builder(call);
    SmallVector<Value*> arguments{builder.getInt32(entry->second)};
    if (!barrier) {
      const bool detailed = job.request.options.debug_level > 0;
      for (const unsigned i : {2U, 3U}) {
        arguments.push_back(detailed ? call->getArgOperand(i) : builder.getInt64(0));
      }
    }
    replace(*call, emit_call(builder, barrier ? primitive::barrier_at : primitive::failure_at,
                             builder.getVoidTy(), arguments));
  }
  describe_primitives(*job.module);
}

std::vector<std::uint32_t> retire_on_failure(Function& entry, const Request& request) {
  std::vector<std::uint32_t> sites;
  for (CallInst* call : calls_to(*entry.getParent(), primitive::failure_at)) {
    sites.push_back(static_cast<std::uint32_t>(constant_argument(*call, 0).value_or(0)));
    IRBuilder<> builder(call);
    SmallVector<Value*> arguments(call->args());
    for (int axis = 0; axis < 3; ++axis) {
      arguments.push_back(request.options.debug_level >= 2
                              ? emit_position(builder, request.rank, axis)
                              : builder.getInt64(0));
    }
    emit_call(builder, primitive::record_failure, builder.getVoidTy(), arguments)
        ->addFnAttr(Attribute::Cold);
    BasicBlock* block = call->getParent();
    block->erase(call->getIterator(), block->end());
    IRBuilder<>(block).CreateRetVoid();
  }
  entry.removeFnAttr(Attribute::NoReturn);
  describe_primitives(*entry.getParent());
  sort(sites);
  sites.erase(unique(sites), sites.end());
  return sites;
}

}  // namespace ingot::compiler
