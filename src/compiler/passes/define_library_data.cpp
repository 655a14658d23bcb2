// Gives constants to the variables that the standard library's code reads from the host's
// libraries.

#include <unordered_map>

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// More buckets than any heap holds.
constexpr std::uint64_t most_buckets = std::uint64_t{1} << 40U;

/// The last is the greatest number, so that a search ends.
Constant* bucket_counts(LLVMContext& context) {
  const std::__detail::_Prime_rehash_policy policy;
  SmallVector<std::uint64_t> counts{policy._M_next_bkt(1)};
  while (counts.back() < most_buckets) counts.push_back(policy._M_next_bkt(counts.back() + 1));
  counts.push_back(~std::uint64_t{0});
  return ConstantDataArray::get(context, counts);
}

}  // namespace

void define_library_data(Module& module) {
  for (GlobalVariable& variable : make_early_inc_range(module.globals())) {
    if (!variable.isDeclaration()) continue;
    const StringRef name = original_name(variable);
    Constant* value = nullptr;
    if (name == "ingot_bucket_counts") value = bucket_counts(module.getContext());
    // Whatever the host has, a kernel's threads may share a std::shared_ptr.
    if (name == "__libc_single_threaded") value = Constant::getNullValue(variable.getValueType());
    if (value == nullptr) continue;
    variable.replaceAllUsesWith(
        new GlobalVariable(module, value->getType(), true, GlobalValue::InternalLinkage, value));
    variable.eraseFromParent();
  }
}

}  // namespace ingot::compiler
