// A static local has one value for the whole program, so a kernel reads the host's, as it does any
// global's, and never runs the initialiser. A thread that finds the guard unset fails.
//
// A launch runs the initialiser on the host first, if nobody could tell that from the first pass of
// a host loop. It must use no argument or local and have no effect on anything else. If it reads
// variables that may change, every thread must also be sure to reach it.

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "abi/static_locals.hpp"
#include "compiler/bitcode.hpp"
#include "compiler/embedded.hpp"
#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;
using embedded::GuardTest;

/// On a guard whose initialiser reads variables that may change.
constexpr const char* timely_metadata = "ingot.timely";

bool is_guard(const GlobalVariable& variable) {
  return host_place(variable) && original_name(variable).starts_with(embedded::guard_prefix);
}

std::optional<GuardTest> test_in(BasicBlock& block) {
  const std::optional<GuardTest> test = embedded::guard_test(block);
  return test && is_guard(*test->guard) ? test : std::nullopt;
}

std::string variable_of(const GlobalVariable& guard) {
  return ("_ZZ" + original_name(guard).drop_front(StringRef(embedded::guard_prefix).size())).str();
}

bool holds_only_numbers(const Type* type) {
  return !type->isPointerTy() && all_of(type->subtypes(), holds_only_numbers);
}

/// Whether `use` of an address only loads numbers from it.
bool reads_numbers(const Use& use) {
  const User* user = use.getUser();
  return isa<LoadInst>(user) ? holds_only_numbers(user->getType())
                             : isa<GEPOperator>(user) && all_of(user->uses(), reads_numbers);
}

/// Whether a function that has no code here changes nothing but what it is handed.
bool is_harmless(const Function& function) {
  const StringRef name = function.getName();
  if (function.isIntrinsic()) {
    return function.onlyAccessesArgMemory() || function.getIntrinsicID() == Intrinsic::assume ||
           name.starts_with("llvm.stack") || name.starts_with("llvm.experimental.noalias");
  }
  if (name == primitive::own_table || name == primitive::in_heap) return true;
  if (role_of(name) != Role::none) return role_of(name) == Role::failure;
  LibFunc known{};
  const bool is_maths =
      !function.arg_empty() && function.getArg(0)->getType()->isFloatingPointTy() &&
      TargetLibraryInfoImpl(function.getParent()->getTargetTriple()).getLibFunc(name, known);
  constexpr std::array families{"__cxa_guard_",
                                "__cxa_atexit",
                                "__cxa_pure_virtual",
                                "_Zn",
                                "_Zd",
                                "_ZNSaI",
                                "_ZNSt7__cxx1112basic_string",
                                "_ZNKSt7__cxx1112basic_string"};
  return is_maths || is_libm(name) || name.contains("_Rb_tree_") ||
         name.contains("_Prime_rehash_policy") || name.contains("_List_node_base") ||
         is_contained({"malloc", "calloc", "realloc", "free"}, name) ||
         any_of(families, [&](const char* start) { return name.starts_with(start); }) ||
         open_bitcode(support_library(), function.getContext())->getFunction(name) != nullptr;
}

/// Boost.Math keeps each function's name for its messages in a pointer that it leaves mutable.
bool is_boosts_function_name(StringRef name) {
  return name.consume_front("_ZZN") && name.ltrim('K').starts_with("5boost4math") &&
         name.ends_with("E8function");
}

/// What an initialiser depends on. It has no argument, so it reaches only what it names.
class Dependence {
 public:
  explicit Dependence(const GuardTest& test) {
    visit_declaration(test);
    while (!pending_.empty() && obstacle.empty()) {
      const auto [block, owner] = pending_.pop_back_val();
      for (Instruction& instruction : *block) {
        for (const Use& operand : instruction.operands()) visit(operand, owner);
      }
    }
  }

  /// Why only the program may run it; or empty.
  std::string obstacle;
  /// A variable that it reads and that may change; or empty.
  std::string changing;

 private:
  void visit_declaration(const GuardTest& test) {
    if (test.guard->hasMetadata(embedded::initializer_metadata)) {
      add_blocks(*test.unset, test.set, test.guard);
    } else {
      obstacle = "initialises '" + readable(variable_of(*test.guard)) + "'";
    }
  }

  /// `owner` is the guard of the declaration that the blocks belong to, if any.
  void add_blocks(BasicBlock& first, const BasicBlock* end, const GlobalVariable* owner) {
    SmallSetVector<BasicBlock*, 16> blocks;
    blocks.insert(&first);
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      pending_.emplace_back(blocks[i], owner);
      const std::optional<GuardTest> inner = test_in(*blocks[i]);
      if (inner) visit_declaration(*inner);
      for (BasicBlock* next : successors(blocks[i])) {
        if (next != end && (!inner || next == inner->set)) blocks.insert(next);
      }
    }
  }

  void visit(const Use& use, const GlobalVariable* owner) {
    if (const auto* code = dyn_cast<InlineAsm>(use)) {
      if (!code->getAsmString().contains("cpuid")) obstacle = "has inline assembly";
    } else if (auto* function = dyn_cast<Function>(use)) {
      if (!seen_.insert(function).second) return;
      if (!function->isDeclaration()) {
        add_blocks(function->getEntryBlock(), nullptr, nullptr);
      } else if (!is_harmless(*function)) {
        obstacle = role_of(function->getName()) == Role::none
                       ? "calls " + readable(function->getName())
                       : "does more than compute";
      }
    } else if (const auto* variable = dyn_cast<GlobalVariable>(use)) {
      if (variable->isDeclaration()) {
        visit_variable(*variable, use, owner);
      } else if (seen_.insert(variable).second) {
        visit(variable->getOperandUse(0), nullptr);
      }
    } else if (const auto* constant = dyn_cast<Constant>(use)) {
      for (const Use& part : constant->operands()) visit(part, owner);
    }
  }

  void visit_variable(const GlobalVariable& variable, const Use& use, const GlobalVariable* owner) {
    const StringRef name = original_name(variable);
    if (is_guard(variable) || name == "__dso_handle" || name.starts_with("_ZT") ||
        is_boosts_function_name(name) || (owner != nullptr && name == variable_of(*owner)) ||
        (variable.hasMetadata(embedded::settled_metadata) &&
         holds_only_numbers(variable.getValueType()))) {
      return;
    }
    if (!variable.isThreadLocal() && reads_numbers(use)) {
      changing = readable(name);
    } else {
      obstacle = "uses the variable '" + readable(name) + "'";
    }
  }

  SmallVector<std::pair<BasicBlock*, const GlobalVariable*>> pending_;
  SmallPtrSet<const Value*, 32> seen_;
};

/// Notes on the guard when a launch may run the initialiser. Returns why it may not have.
std::string decide(const GuardTest& test) {
  if (!test.guard->hasMetadata(embedded::initializer_metadata)) {
    return "uses an argument or a local variable";
  }
  const Dependence dependence(test);
  if (!dependence.obstacle.empty()) {
    test.guard->setMetadata(embedded::initializer_metadata, nullptr);
    return dependence.obstacle;
  }
  if (dependence.changing.empty()) return "throws an exception";
  test.guard->setMetadata(timely_metadata, MDNode::get(test.guard->getContext(), {}));
  return "reads '" + dependence.changing + "', which may change before a thread gets there";
}

/// Whether every thread tests `guard`, unless a subscript fails first.
bool is_sure_to_test(Function& entry, const GlobalVariable& guard) {
  SmallSetVector<BasicBlock*, 16> blocks;
  blocks.insert(&entry.getEntryBlock());
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (const std::optional<GuardTest> test = test_in(*blocks[i])) {
      if (test->guard != &guard) blocks.insert(test->set);
    } else if (succ_empty(blocks[i])) {
      const auto* last = dyn_cast_or_null<CallInst>(blocks[i]->getTerminator()->getPrevNode());
      if (last == nullptr || callee_name(*last) != primitive::failure ||
          constant_argument(*last, 0) != static_cast<std::uint64_t>(FailureKind::bounds)) {
        return false;
      }
    } else {
      blocks.insert_range(successors(blocks[i]));
    }
  }
  return true;
}

}  // namespace

bool take_static_locals(Job& job) {
  // An export has no host to ask.
  if (job.is_export() || none_of(job.module->globals(), is_guard)) return false;
  SmallVector<std::pair<GuardTest, std::string>> declarations;
  DenseMap<const GlobalVariable*, std::string> reasons;
  for (Function& function : *job.module) {
    for (BasicBlock& block : function) {
      const std::optional<GuardTest> test = test_in(block);
      if (!test || callee_name(test->unset->front()) == primitive::failure) continue;
      if (!reasons.contains(test->guard)) reasons[test->guard] = decide(*test);
      declarations.emplace_back(*test, reasons[test->guard]);
    }
  }
  SmallSetVector<Function*, 8> changed;
  for (const auto& [test, reason] : declarations) {
    test.load->setAtomic(AtomicOrdering::NotAtomic);
    const std::string name = readable(variable_of(*test.guard));
    fail_instead(test.unset->front(), FailureKind::assertion,
                 "the static local '" + name.substr(name.rfind(':') + 1) +
                     "' has no value yet, and its initialiser " + reason +
                     ". Call its function once on the host before the launch, or drop 'static'");
    changed.insert(test.load->getFunction());
    // A launch copies in this order, so it never pairs a set guard with half a value.
    job.module->removeGlobalVariable(test.guard);
    job.module->insertGlobalVariable(job.module->global_begin(), test.guard);
  }
  for (Function* function : changed) EliminateUnreachableBlocks(*function);
  job.drop_unused();
  return !changed.empty();
}

void want_initializers(Job& job) {
  for (const GlobalVariable& guard : job.module->globals()) {
    const MDNode* index = guard.getMetadata(embedded::initializer_metadata);
    std::optional<Place> place = index == nullptr ? std::nullopt : host_place(guard);
    if (!place || (guard.hasMetadata(timely_metadata) && !is_sure_to_test(*job.entry, guard))) {
      continue;
    }
    place->global = static_cast<std::uint32_t>(
        mdconst::extract<ConstantInt>(index->getOperand(0))->getZExtValue());
    job.result.globals.push_back({*place, {0, 0}, readable(variable_of(guard))});
  }
}

}  // namespace ingot::compiler
