// AIR gives an 8 x 8 SIMD-group matrix the type of a vector of 64. Each lane holds two neighbours
// in a row, as that vector's first two elements, and the others mean nothing.

#include <array>

#include "compiler/ir.hpp"
#include "compiler/optimize.hpp"
#include "metal/air/builtin.hpp"

namespace ingot::metal {
namespace {

using namespace llvm;

constexpr unsigned matrix_elements = 64;
using Pair = std::array<Value*, 2>;

bool is_matrix(const Type* type) {
  const auto* vector = dyn_cast<FixedVectorType>(type);
  return vector != nullptr && vector->getNumElements() == matrix_elements;
}

Pair elements_of(Builtin& builtin, unsigned argument) {
  Value* matrix = builtin.argument(argument);
  if (!is_matrix(matrix->getType())) throw UnknownBuiltin{};
  return {builtin.CreateExtractElement(matrix, std::uint64_t{0}),
          builtin.CreateExtractElement(matrix, 1)};
}

Value* make_matrix(Builtin& builtin, function_ref<Value*(unsigned)> element) {
  if (!is_matrix(builtin.type())) throw UnknownBuiltin{};
  Value* matrix = PoisonValue::get(builtin.type());
  for (const unsigned i : {0U, 1U}) {
    Value* value = builtin.resize(element(i), builtin.type()->getScalarType());
    matrix = builtin.CreateInsertElement(matrix, value, i);
  }
  return matrix;
}

/// The column and the row of this lane's element `i`.
Pair place_of(Builtin& builtin, unsigned i) {
  return {builtin.CreateAdd(builtin.call_library("matrix_column"), builtin.getInt64(i)),
          builtin.call_library("matrix_row")};
}

/// The arguments from `first` on are the address, then the extents, the strides and the origin.
/// Before AIR 2.8 they are the address, the length of a row, the origin and whether to transpose.
Value* address_of(Builtin& builtin, unsigned first, Type* element, unsigned i) {
  const auto part = [&](unsigned argument, std::uint64_t axis) {
    return builtin.CreateExtractElement(builtin.argument(first + argument), axis);
  };
  Pair place = place_of(builtin, i);
  Pair strides{builtin.getInt64(1), builtin.argument(first + 1)};
  unsigned origin = 2;
  if (strides[1]->getType()->isVectorTy()) {
    strides = {part(2, 0), part(2, 1)};
    origin = 3;
  } else {
    Value* transposed = builtin.argument(first + 3);
    place = {builtin.CreateSelect(transposed, place[1], place[0]),
             builtin.CreateSelect(transposed, place[0], place[1])};
  }
  const auto along = [&](unsigned axis) {
    return builtin.CreateMul(builtin.CreateAdd(place[axis], part(origin, axis)), strides[axis]);
  };
  return builtin.CreateGEP(element, builtin.argument(first), builtin.CreateAdd(along(0), along(1)));
}

Value* multiply_accumulate(Builtin& builtin) {
  const Pair a = elements_of(builtin, 0);
  const Pair b = elements_of(builtin, 1);
  const Pair c = elements_of(builtin, 2);
  Value* sums = builtin.call_library("matrix_product", {a[0], a[1], b[0], b[1], c[0], c[1]});
  return make_matrix(builtin, [&](unsigned i) { return builtin.CreateExtractElement(sums, i); });
}

void narrow_access(Instruction& access) {
  IRBuilder<> builder(&access);
  Value* address = getLoadStorePointerOperand(&access);
  const Align alignment = getLoadStoreAlignment(&access);
  if (auto* store = dyn_cast<StoreInst>(&access)) {
    builder.CreateAlignedStore(builder.CreateShuffleVector(store->getValueOperand(), {0, 1}),
                               address, alignment);
    store->eraseFromParent();
    return;
  }
  SmallVector<int> first_two{0, 1};
  first_two.resize(matrix_elements, PoisonMaskElem);
  Type* pair = FixedVectorType::get(access.getType()->getScalarType(), 2);
  compiler::replace(access, builder.CreateShuffleVector(
                                builder.CreateAlignedLoad(pair, address, alignment), first_two));
}

}  // namespace

Value* lower_matrix(Builtin& builtin) {
  const StringRef operation = builtin.operation().split("8x8_").second;
  Type* element = builtin.type()->getScalarType();
  if (operation == "multiply_accumulate") return multiply_accumulate(builtin);
  if (operation == "init_filled") {
    return make_matrix(builtin, [&](unsigned /*i*/) { return builtin.argument(0); });
  }
  if (operation == "init_diag") {
    return make_matrix(builtin, [&](unsigned i) {
      const auto [column, row] = place_of(builtin, i);
      return builtin.CreateSelect(builtin.CreateICmpEQ(column, row), builtin.argument(0),
                                  Constant::getNullValue(element));
    });
  }
  if (operation == "load") {
    return make_matrix(builtin, [&](unsigned i) {
      return builtin.CreateLoad(element, address_of(builtin, 0, element, i));
    });
  }
  if (operation != "store") throw UnknownBuiltin{};
  const Pair values = elements_of(builtin, 0);
  // The lanes store as one, so that any of them can read the whole matrix back.
  builtin.call_library("simdgroup_barrier");
  for (const unsigned i : {0U, 1U}) {
    builtin.CreateStore(values[i], address_of(builtin, 1, values[i]->getType(), i));
  }
  return builtin.call_library("simdgroup_barrier");
}

void narrow_matrices(Module& module) {
  bool found = false;
  for (Function& function : module) {
    for (Instruction* instruction : compiler::all_of_kind<Instruction>(function)) {
      found |= is_matrix(instruction->getType());
      if (isa<LoadInst, StoreInst>(instruction) && is_matrix(getLoadStoreType(instruction))) {
        narrow_access(*instruction);
      }
    }
  }
  if (found) compiler::run_passes(module, "scalarizer,adce");
}

}  // namespace ingot::metal
