// Tells LLVM what this variant may assume: the group size, which extents are equal, which strides
// are 1, what fits 32 bits, and which pointers cannot alias. Equal extents are what removes most
// bounds checks.

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>

#include <map>
#include <set>

#include "abi/launch.hpp"
#include "abi/stray_pointers.hpp"
#include "compiler/analysis/origins.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr std::uint64_t narrow_limit = std::uint64_t{1} << 31U;
/// Each access lists every other allocation, so this keeps that list short.
constexpr std::size_t most_scopes = 64;

void set_range(CallInst& call, std::uint64_t low, std::uint64_t high) {
  const unsigned bits = call.getType()->getIntegerBitWidth();
  if (high == low + 1) {
    replace(call, ConstantInt::get(call.getType(), low));
  } else {
    call.addRangeRetAttr(ConstantRange(APInt(bits, low), APInt(bits, high)));
  }
}

void apply_geometry(Function& entry, const Facts& facts) {
  using abi::most_threads;
  for (CallInst* call : all_of_kind<CallInst>(entry)) {
    const StringRef name = callee_name(*call);
    const bool known = facts.knows_threads();
    if (name == primitive::thread_index)
      set_range(*call, 0, known ? facts.threads.count() : most_threads);
    if (!is_contained({primitive::thread_position, primitive::group_size, primitive::group_position,
                       primitive::group_count, primitive::range_index},
                      name)) {
      continue;
    }
    const auto axis = static_cast<int>(constant_argument(*call, 0).value_or(0));
    const std::uint64_t size = known ? facts.threads[axis] : most_threads;
    const std::uint64_t groups = facts.narrow_grid && known ? narrow_limit / size : narrow_limit;
    if (name == primitive::thread_position) set_range(*call, 0, size);
    if (name == primitive::group_size) set_range(*call, known ? size : 1, size + 1);
    if (name == primitive::group_position) set_range(*call, 0, groups);
    if (name == primitive::group_count) set_range(*call, 1, groups + 1);
    if (name == primitive::range_index) {
      set_range(*call, 0, facts.narrow_grid ? narrow_limit : std::uint64_t{1} << 63U);
    }
  }
}

class Integers {
 public:
  explicit Integers(Function& entry)
      : block_(entry.getArg(0)),
        builder_(&entry.getEntryBlock(), entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()) {
    for (LoadInst* load : all_of_kind<LoadInst>(entry)) {
      if (const auto offset =
              offset_from(load->getPointerOperand(), block_, load->getDataLayout())) {
        loads_.emplace(*offset, load);
      }
    }
  }

  void apply(const Analysis& analysis, const Facts& facts) {
    SmallVector<Value*> extents;
    for (const auto [offset, fact] : zip(analysis.extents, facts.extents)) {
      extents.push_back(fact.equals < extents.size() ? extents[fact.equals]
                                                     : load(offset, fact.narrow, fact.round));
      set({offset, 8}, extents.back());
    }
    for (const auto [slot, stride] : zip(analysis.strides, facts.strides)) {
      const std::uint32_t offset = slot.offset;
      if (stride == Facts::Stride::zero) set({offset, 8}, builder_.getInt64(0));
      if (stride == Facts::Stride::one) set({offset, 8}, builder_.getInt64(1));
      if (stride == Facts::Stride::narrow) set({offset, 8}, load(offset, true, false));
      if (stride == Facts::Stride::round) set({offset, 8}, load(offset, true, true));
    }
    for (const auto [span, extent] : zip(analysis.counts, facts.counts)) {
      if (extent != Facts::unknown) set(span, extents[extent]);
    }
    for (const auto [slot, fact] : zip(analysis.pointers, facts.pointers)) {
      for (const auto& [offset, pointer] : make_range(loads_.equal_range(slot.offset))) {
        if (!fact.aligned || !pointer->getType()->isPointerTy()) continue;
        pointer->setMetadata(
            LLVMContext::MD_align,
            MDNode::get(pointer->getContext(), ConstantAsMetadata::get(builder_.getInt64(16))));
      }
    }
  }

 private:
  /// An integer that is not negative.
  Value* load(std::uint32_t offset, bool narrow, bool round) {
    const unsigned bits = narrow ? 32 : 64;
    LoadInst* value = builder_.CreateLoad(
        builder_.getIntNTy(bits), builder_.CreateInBoundsPtrAdd(block_, builder_.getInt64(offset)));
    value->setMetadata(
        LLVMContext::MD_range,
        MDBuilder(value->getContext()).createRange(APInt(bits, 0), APInt::getSignedMinValue(bits)));
    value->setMetadata(LLVMContext::MD_noundef, MDNode::get(value->getContext(), {}));
    Value* wide = builder_.CreateZExt(value, builder_.getInt64Ty());
    return round ? builder_.CreateAnd(wide, -Facts::grain) : wide;
  }

  void set(Span span, Value* value) {
    for (const auto& [offset, load] : make_range(loads_.equal_range(span.offset))) {
      if (!load->getType()->isIntegerTy() ||
          load->getType()->getIntegerBitWidth() > span.size * 8) {
        continue;
      }
      load->replaceAllUsesWith(builder_.CreateTrunc(value, load->getType()));
    }
  }

  Value* block_;
  IRBuilder<> builder_;
  std::multimap<std::uint64_t, LoadInst*> loads_;
};

class Aliasing {
 public:
  Aliasing(Function& entry, const Analysis& analysis, const Facts& facts)
      : context_(entry.getContext()), origins_(entry) {
    for (const auto [slot, fact] : zip(analysis.pointers, facts.pointers)) {
      allocations_[slot.offset] = fact.allocation;
      if (slot.writes) written_.insert(fact.allocation);
    }
    for (const Origins::Access& access : origins_.accesses()) {
      if (access.escapes) continue;
      std::set<std::uint16_t>& touched = touched_[access.instruction];
      for (const Origins::Object& object : origins_.of(access.pointer)) {
        const std::uint16_t allocation = allocation_of(object);
        if (abi::is_stray(allocation)) continue;
        touched.insert(allocation);
        if (access.writes) written_.insert(allocation);
      }
    }
    // The host may write memory that it can see, and tell the kernel through an atomic.
    if (facts.host_visible) written_.insert(Facts::unknown);
  }

  void annotate() {
    MDBuilder builder(context_);
    MDNode* domain = builder.createAnonymousAliasScopeDomain();
    std::map<std::uint16_t, MDNode*> scopes;
    for (const auto& [instruction, touched] : touched_) {
      for (const std::uint16_t allocation : touched) {
        if (!scopes.contains(allocation))
          scopes[allocation] = builder.createAnonymousAliasScope(domain);
      }
    }
    for (const auto& [instruction, touched] : touched_) {
      if (is_invariant(*instruction, touched)) {
        instruction->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(context_, {}));
      }
      if (touched.empty() || touched.contains(Facts::unknown) || scopes.size() > most_scopes ||
          instruction->isAtomic()) {
        continue;
      }
      SmallVector<Metadata*> own;
      SmallVector<Metadata*> others;
      for (const auto& [allocation, scope] : scopes) {
        (touched.contains(allocation) ? own : others).push_back(scope);
      }
      instruction->setMetadata(LLVMContext::MD_alias_scope, MDNode::get(context_, own));
      instruction->setMetadata(LLVMContext::MD_noalias, MDNode::get(context_, others));
    }
  }

 private:
  static constexpr std::uint16_t threadgroup = Facts::unknown - 1;
  static constexpr std::uint16_t private_or_constant = Facts::unknown - 2;

  [[nodiscard]] std::uint16_t allocation_of(const Origins::Object& object) const {
    if (object.kind == Origins::Kind::unknown || object.kind == Origins::Kind::borrowed)
      return Facts::unknown;
    if (object.kind == Origins::Kind::threadgroup) return threadgroup;
    if (object.kind != Origins::Kind::slot) return private_or_constant;
    const auto found = allocations_.find(object.offset);
    return found == allocations_.end() ? Facts::unknown : found->second;
  }

  [[nodiscard]] bool is_invariant(const Instruction& instruction,
                                  const std::set<std::uint16_t>& touched) const {
    const auto* load = dyn_cast<LoadInst>(&instruction);
    if (load == nullptr || !load->isSimple() || touched.contains(threadgroup) ||
        touched.contains(private_or_constant)) {
      return false;
    }
    if (callee_name(*getUnderlyingObject(load->getPointerOperand())) == primitive::read_only)
      return true;
    return !written_.contains(Facts::unknown) && none_of(touched, [&](std::uint16_t allocation) {
      return allocation == Facts::unknown || written_.contains(allocation);
    });
  }

  LLVMContext& context_;
  Origins origins_;
  std::map<std::uint32_t, std::uint16_t> allocations_;
  std::set<std::uint16_t> written_;
  MapVector<Instruction*, std::set<std::uint16_t>> touched_;
};

/// No thread outside the group can see threadgroup or private memory.
void narrow_atomics(Function& entry, const Facts& facts) {
  const SmallVector<Instruction*> all = all_of_kind<Instruction>(entry);
  if (none_of(all, [](const Instruction* i) { return i->isAtomic(); })) return;
  const Origins origins(entry);
  LLVMContext& context = entry.getContext();
  for (Instruction* instruction : all) {
    if (!instruction->isAtomic() || getAtomicSyncScopeID(instruction) != SyncScope::System)
      continue;
    StringRef scope = facts.host_visible ? "" : device_scope;
    if (!isa<FenceInst>(instruction)) {
      const Value* address = instruction->getOperand(isa<StoreInst>(instruction) ? 1 : 0);
      if (origins.only(address, Origins::Kind::threadgroup)) scope = threadgroup_scope;
      if (origins.only(address, Origins::Kind::local)) scope = "singlethread";
    }
    setAtomicSyncScopeID(instruction, context.getOrInsertSyncScopeID(scope));
  }
}

}  // namespace

void apply_facts(Function& entry, const Analysis& analysis, const Facts& facts) {
  guard_stray_pointers(entry, analysis, facts);
  Aliasing(entry, analysis, facts).annotate();
  for (CallInst* call : calls_to(*entry.getParent(), primitive::read_only)) {
    replace(*call, call->getArgOperand(0));
  }
  narrow_atomics(entry, facts);
  for (CallInst* call : calls_to(*entry.getParent(), primitive::frame_variable)) {
    replace(*call, call->getArgOperand(0));
  }
  Integers(entry).apply(analysis, facts);
  apply_geometry(entry, facts);
}

}  // namespace ingot::compiler
