#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SparseBitVector.h>
#include <llvm/IR/Function.h>

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "compiler/job.hpp"

namespace ingot::compiler {

/// Which memory each pointer of a function may point into. It follows pointers through private
/// memory and through integers, but not through device or threadgroup memory.
class Origins {
 public:
  enum class Kind : std::uint8_t {
    unknown,
    constant,
    threadgroup,
    local,
    holder,  ///< The argument block or a host variable.
    slot,    ///< What a pointer inside a holder points into.
  };
  struct Object {
    Kind kind;
    const llvm::Value* value = nullptr;  ///< For a slot, its holder.
    std::uint32_t offset = 0;            ///< Of a slot.
    bool in_union = false;
  };
  using Set = llvm::SparseBitVector<>;

  /// One way in which an instruction uses memory.
  struct Access {
    llvm::Instruction* instruction;
    const llvm::Value* pointer;
    bool writes;
    bool escapes;  ///< The pointer itself is stored where this analysis does not follow it.
  };

  /// The function's first parameter is the block, whose fields are given.
  Origins(llvm::Function& function, const std::vector<Field>& block);

  [[nodiscard]] llvm::SmallVector<Object, 2> of(const llvm::Value* pointer) const;
  /// Whether `pointer` points into nothing but memory of this kind.
  [[nodiscard]] bool only(const llvm::Value* pointer, Kind kind) const;
  [[nodiscard]] const std::vector<Access>& accesses() const { return accesses_; }

 private:
  unsigned id_of(const Object& object);
  const Set& set_of(const llvm::Value* value);
  Set read(const llvm::Value* address, std::uint64_t size, bool as_pointer);
  void add_slots(Set& into, const llvm::Value* holder, const llvm::Value* address,
                 std::uint64_t size, bool as_pointer);
  bool write(const llvm::Value* address, const Set& value);
  bool transfer(const llvm::Instruction& instruction);
  void list_accesses(llvm::Instruction& instruction);

  const llvm::DataLayout& layout_;
  std::vector<Object> objects_;
  llvm::DenseMap<std::tuple<unsigned, const llvm::Value*, std::uint32_t>, unsigned> ids_;
  std::unordered_map<const llvm::Value*, Set> sets_;
  llvm::DenseMap<unsigned, Set> contents_;
  llvm::DenseMap<const llvm::Value*, std::vector<Field>> fields_;
  std::vector<Access> accesses_;
};

}  // namespace ingot::compiler
