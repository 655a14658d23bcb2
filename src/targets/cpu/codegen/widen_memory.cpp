// Loads and stores. Lanes at neighbouring addresses, or a few elements apart as in an array of
// small structs, become one run of memory; anything else is a gather or a scatter.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"
#include "targets/cpu/codegen/host.hpp"
#include "targets/cpu/codegen/widener.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr std::int64_t longest_load_step = 8;
constexpr std::int64_t longest_store_step = 4;
constexpr std::int64_t most_fields = 8;
constexpr std::uint64_t page_bytes = 4096;

/// The distance between lanes in elements, if they make a run.
std::optional<std::int64_t> step_of(const Instruction& access, const LaneShape& shape,
                                    std::int64_t longest) {
  const auto size =
      static_cast<std::int64_t>(access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access)));
  const std::int64_t step = shape.stride / size;
  if (!shape.is_affine() || shape.stride % size != 0 || step < -1 || step > longest) {
    return std::nullopt;
  }
  return step;
}

/// The stores next to `store` that write through the same base, with no other access in between.
SmallVector<std::pair<std::int64_t, StoreInst*>> neighbouring_stores(StoreInst& store) {
  SmallVector<std::pair<std::int64_t, StoreInst*>> found;
  const auto base_of = [&](StoreInst& other, std::int64_t& offset) {
    return GetPointerBaseWithConstantOffset(other.getPointerOperand(), offset,
                                            store.getDataLayout());
  };
  std::int64_t offset = 0;
  const Value* base = base_of(store, offset);
  const auto collect = [&](auto instructions) {
    for (Instruction& instruction : instructions) {
      if (!instruction.mayReadFromMemory() && !instruction.mayHaveSideEffects()) continue;
      auto* other = dyn_cast<StoreInst>(&instruction);
      if (other == nullptr || !other->isSimple() || base_of(*other, offset) != base) return;
      found.emplace_back(offset, other);
    }
  };
  collect(make_range(store.getReverseIterator(), store.getParent()->rend()));
  collect(make_range(std::next(store.getIterator()), store.getParent()->end()));
  return found;
}

/// If `store` is one of `step` stores that leave no gap between lanes, as those of a small struct
/// do, all of them by address. Otherwise none.
SmallVector<StoreInst*> fields_around(StoreInst& store, std::int64_t step, const LanePlan& plan) {
  auto stores = neighbouring_stores(store);
  if (std::ssize(stores) != step) return {};
  sort(stores, less_first());
  const std::int64_t bits = getLoadStoreType(&store)->getPrimitiveSizeInBits().getFixedValue();
  SmallVector<StoreInst*> fields;
  for (const auto [offset, field] : stores) {
    Type* type = getLoadStoreType(field);
    if (!packs_into_vectors(type) || type->isPointerTy() ||
        std::cmp_not_equal(type->getPrimitiveSizeInBits().getFixedValue(), bits) ||
        step_of(*field, plan.shape(field->getPointerOperand()), step) != step ||
        offset != stores.front().first + (std::ssize(fields) * bits / 8)) {
      return {};
    }
    fields.push_back(field);
  }
  return fields;
}

/// Whether it is a load that only a branch for each lane could mask, from an array whose size LLVM
/// does not know. It then concludes nothing from a load that goes past the end.
bool may_read_idle_lanes(const Instruction& access) {
  if (!isa<LoadInst>(access) || cpu::host().has_masks ||
      access.getDataLayout().getTypeStoreSize(access.getType()) >= 4) {
    return false;
  }
  const auto* origin = dyn_cast<LoadInst>(getUnderlyingObject(access.getOperand(0), 0));
  return origin != nullptr && isa<Argument>(getUnderlyingObject(origin->getPointerOperand(), 0));
}

/// Whether all of the `run` at `start` can be accessed.
Value* needs_no_mask(IRBuilder<>& builder, const Instruction& access, Value* mask, Value* start,
                     Type* run) {
  Value* is_full = builder.CreateICmpEQ(mask, Constant::getAllOnesValue(mask->getType()));
  if (isa<Constant>(mask) || !may_read_idle_lanes(access)) return is_full;
  // One lane at least is active, and the rest of its page can be read too.
  const std::uint64_t bytes = access.getDataLayout().getTypeStoreSize(run);
  Value* offset =
      builder.CreateAnd(builder.CreatePtrToInt(start, builder.getInt64Ty()), page_bytes - 1);
  return builder.CreateOr(is_full,
                          builder.CreateICmpULE(offset, builder.getInt64(page_bytes - bytes)));
}

Value* like(const Instruction& access, Instruction* made) {
  made->setAAMetadata(access.getAAMetadata());
  return made;
}

}  // namespace

/// For a full vector. The gaps between its lanes can be read too, so it takes plain loads, of which
/// the last ends with the last lane.
Value* Widener::load_spaced(Instruction& load, unsigned step, Align alignment) {
  Type* element = load.getType();
  const unsigned last = ((width_ - 1) * step) + 1 - width_;
  SmallVector<Value*> pieces;
  for (unsigned piece = 0; piece < step; ++piece) {
    Value* start = builder_.CreateConstGEP1_64(element, base_of(getLoadStorePointerOperand(&load)),
                                               std::min(piece * width_, last));
    const Align each = commonAlignment(alignment, load.getDataLayout().getTypeStoreSize(element));
    pieces.push_back(builder_.CreateAlignedLoad(wide(element), start, each));
  }
  SmallVector<int> picks;
  for (unsigned place = 0; place < width_ * step; place += step) {
    const unsigned piece = place / width_;
    picks.push_back(static_cast<int>((piece * width_) + place - std::min(piece * width_, last)));
  }
  return builder_.CreateShuffleVector(concatenateVectors(builder_, pieces), picks);
}

/// Loads the run, or stores `stored` in it.
Value* Widener::access_run(Instruction& access, std::int64_t step, Value* stored) {
  Type* element = getLoadStoreType(&access);
  Value* pointer = getLoadStorePointerOperand(&access);
  Value* start = step < 0 ? last_lane(pointer) : base_of(pointer);
  const auto spread = static_cast<unsigned>(std::abs(step));
  // The first lane may be inactive, so only the stride says anything of its address.
  const Align alignment =
      commonAlignment(getLoadStoreAlignment(&access), std::abs(plan_.shape(pointer).stride));

  SmallVector<int> lane_at;  // For each element of the run; `width_` for a gap.
  SmallVector<int> place_of(width_);
  for (unsigned i = 0; i < width_ * spread; ++i) {
    const unsigned lane = step < 0 ? width_ - 1 - i : i / spread;
    lane_at.push_back(static_cast<int>(i % spread == 0 ? lane : width_));
    if (i % spread == 0) place_of[lane] = static_cast<int>(i);
  }
  const auto arrange = [&](Value* lanes, Value* gaps) {
    return step == 1 ? lanes : builder_.CreateShuffleVector(lanes, gaps, lane_at);
  };
  auto* type = FixedVectorType::get(element, width_ * spread);
  if (stored != nullptr) stored = arrange(stored, PoisonValue::get(stored->getType()));
  const auto under = [&](Value* mask) -> Value* {
    Value* booleans = to_access_mask(mask);
    booleans = arrange(booleans, Constant::getNullValue(booleans->getType()));
    if (stored == nullptr) {
      return like(access, builder_.CreateMaskedLoad(type, start, alignment, booleans));
    }
    like(access, builder_.CreateMaskedStore(stored, start, alignment, booleans));
    return nullptr;
  };
  Value* full = Constant::getAllOnesValue(mask_->getType());
  const auto lanes_of = [&](Value* run) {
    return run == nullptr || step == 1 ? run : builder_.CreateShuffleVector(run, place_of);
  };
  if (stored == nullptr &&
      callee_name(*getUnderlyingObject(pointer, 0)) == primitive::threadgroup_base) {
    // Threadgroup memory has a margin, so inactive lanes may read too.
    return lanes_of(
        builder_.CreateFreeze(like(access, builder_.CreateAlignedLoad(type, start, alignment))));
  }
  const bool words = access.getDataLayout().getTypeStoreSize(element) >= 4;
  // A masked load is quicker than a call, and as short.
  const bool brief = stored == nullptr && words && shares(access, Path::usual);
  if ((cpu::host().has_masks || brief) && step == 1) return under(mask_);
  // Without mask registers, LLVM masks narrow elements by a branch for each, around the whole run.
  // That can take minutes to compile.
  const bool by_lane = !cpu::host().has_masks && spread > 1 && !words;
  const auto masked = [&] { return by_lane ? emit_per_lane(access) : lanes_of(under(mask_)); };
  const auto whole = [&] {
    return stored == nullptr && step > 1 ? load_spaced(access, spread, alignment)
                                         : lanes_of(under(full));
  };
  return choose(needs_no_mask(builder_, access, mask_, start, type), whole,
                [&] { return words ? masked() : share(access, Path::rare, masked); });
}

// A guard fails only for a vector that straddles an edge, so that way out is a small, slow loop.

Value* Widener::emit_load(LoadInst& load) {
  if (!load.isSimple() || load.use_empty() || !packs_into_vectors(load.getType()))
    return emit_per_lane(load);
  Value* pointer = load.getPointerOperand();
  const auto step = step_of(load, plan_.shape(pointer), longest_load_step);
  if (!step) return access_apart(load);
  return choose(
      guard_of(pointer),
      [&] { return *step == 0 ? splat(emit_scalar(load)) : access_run(load, *step, nullptr); },
      [&] { return emit_per_lane(load); });
}

/// One store of the fields' lanes, interleaved. A masked store for each is several times slower.
void Widener::store_fields(ArrayRef<StoreInst*> fields) {
  Type* type = wide(getLoadStoreType(fields.front()));
  Value* guard = builder_.getTrue();
  SmallVector<Value*> columns;
  for (StoreInst* field : fields) {
    guard = builder_.CreateAnd(guard_of(field->getPointerOperand()), guard);
    columns.push_back(builder_.CreateBitCast(vector_of(field->getValueOperand()), type));
  }
  const auto under = [&](Value* mask) -> Value* {
    Value* run = builder_.CreateShuffleVector(concatenateVectors(builder_, columns),
                                              createInterleaveMask(width_, fields.size()));
    Value* booleans = builder_.CreateShuffleVector(to_access_mask(mask),
                                                   createReplicatedMask(fields.size(), width_));
    builder_.CreateMaskedStore(run, base_of(fields.front()->getPointerOperand()), Align(1),
                               booleans);
    return nullptr;
  };
  Value* full = Constant::getAllOnesValue(mask_->getType());
  const auto as_run = [&] {
    return choose(
        builder_.CreateICmpEQ(mask_, full), [&] { return under(full); },
        [&] { return under(mask_); });
  };
  choose(guard, as_run, [&]() -> Value* {
    for (StoreInst* field : fields) emit_per_lane(*field);
    return nullptr;
  });
}

void Widener::emit_store(StoreInst& store) {
  Value* pointer = store.getPointerOperand();
  Value* value = store.getValueOperand();
  if (!store.isSimple() || !packs_into_vectors(value->getType()) ||
      plan_.shape(pointer).is_uniform()) {
    emit_per_lane(store);
    return;
  }
  const auto step = step_of(store, plan_.shape(pointer), most_fields);
  if (step > 1) {
    if (const auto fields = fields_around(store, *step, plan_); !fields.empty()) {
      const auto is_later = [&](const StoreInst* field) { return store.comesBefore(field); };
      if (none_of(fields, is_later)) store_fields(fields);
      return;
    }
  }
  if (!step || *step == 0 || *step > longest_store_step) {
    access_apart(store);
    return;
  }
  Value* stored = vector_of(value);
  choose(
      guard_of(pointer), [&] { return access_run(store, *step, stored); },
      [&] { return emit_per_lane(store); });
}

}  // namespace ingot::compiler
