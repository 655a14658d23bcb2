// Loads and stores. Lanes at neighbouring addresses, or a few elements apart as in an array of
// small structs, become one run of memory; anything else is a gather or a scatter.

#include <llvm/Analysis/VectorUtils.h>

#include "targets/cpu/codegen/host.hpp"
#include "targets/cpu/codegen/widener.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr std::int64_t longest_load_step = 8;
constexpr std::int64_t longest_store_step = 4;

bool packs_into_vectors(Type* type) {
  return type->isPointerTy() || type->isFloatingPointTy() ||
         (type->isIntegerTy() && is_contained({8U, 16U, 32U, 64U}, type->getIntegerBitWidth()));
}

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

Value* like(const Instruction& access, Instruction* made) {
  made->setAAMetadata(access.getAAMetadata());
  return made;
}

}  // namespace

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
    Value* booleans = to_booleans(mask);
    booleans = arrange(booleans, Constant::getNullValue(booleans->getType()));
    if (stored == nullptr) {
      return like(access, builder_.CreateMaskedLoad(type, start, alignment, booleans));
    }
    like(access, builder_.CreateMaskedStore(stored, start, alignment, booleans));
    return nullptr;
  };
  Value* full = Constant::getAllOnesValue(mask_->getType());
  Value* run = cpu::host().has_masks && step == 1
                   ? under(mask_)
                   : choose(
                         builder_.CreateICmpEQ(mask_, full), [&] { return under(full); },
                         [&] { return under(mask_); });
  return run == nullptr || step == 1 ? run : builder_.CreateShuffleVector(run, place_of);
}

Value* Widener::emit_load(LoadInst& load) {
  if (!load.isSimple() || !packs_into_vectors(load.getType())) return emit_per_lane(load);
  Value* pointer = load.getPointerOperand();
  const auto gather = [&] {
    return like(load, builder_.CreateMaskedGather(wide(load.getType()), recompute(pointer),
                                                  load.getAlign(), to_booleans(mask_)));
  };
  const auto step = step_of(load, plan_.shape(pointer), longest_load_step);
  if (!step) return gather();
  return choose(
      guard_of(pointer),
      [&] { return *step == 0 ? splat(emit_scalar(load)) : access_run(load, *step, nullptr); },
      gather);
}

void Widener::emit_store(StoreInst& store) {
  Value* pointer = store.getPointerOperand();
  Value* value = store.getValueOperand();
  if (!store.isSimple() || !packs_into_vectors(value->getType()) ||
      plan_.shape(pointer).is_uniform()) {
    emit_per_lane(store);
    return;
  }
  Value* stored = vector_of(value);
  const auto scatter = [&]() -> Value* {
    like(store, builder_.CreateMaskedScatter(stored, recompute(pointer), store.getAlign(),
                                             to_booleans(mask_)));
    return nullptr;
  };
  const auto step = step_of(store, plan_.shape(pointer), longest_store_step);
  if (!step || *step == 0) {
    scatter();
  } else {
    choose(guard_of(pointer), [&] { return access_run(store, *step, stored); }, scatter);
  }
}

}  // namespace ingot::compiler
