#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cstdint>
#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "compiler/analysis/offsets.hpp"
#include "compiler/analysis/regions.hpp"
#include "compiler/job.hpp"

namespace ingot::compiler {

/// Which memory each pointer of a function may point into. It follows pointers through private
/// memory, the heap and integers. Where it cannot, as through device or threadgroup memory, or
/// where an address is computed or put together from parts, it says `unknown`.
class Origins {
 public:
  enum class Kind : std::uint8_t {
    unknown,
    constant,  ///< Or a function.
    threadgroup,
    local,
    holder,  ///< The argument block or a host variable.
    slot,    ///< What a pointer inside a holder points into.
    null,    ///< Only `may_be_null` tells of it.
    heap,    ///< All that one call of the allocator returns.
    /// One of `Regions`. One that a pointer of the block leads to directly is given as that slot.
    borrowed,
  };
  struct Object {
    Kind kind;
    const llvm::Value* value = nullptr;  ///< For a slot, its holder.
    std::uint32_t offset = 0;            ///< Of a slot.
    /// Listed because it cannot be ruled out: as a member of a union, or a neighbour of an array.
    bool doubtful = false;
  };

  /// An address in the host's memory.
  struct Borrowed {
    std::uint32_t region;
    Offsets at;  ///< From the start of one of its objects.
    bool doubtful;
  };

  /// One way in which an instruction uses memory.
  struct Access {
    llvm::Instruction* instruction;
    llvm::Value* pointer;
    bool writes;
    bool escapes;  ///< The pointer itself is stored where this analysis does not follow it.
  };

  /// The function's first parameter is the block, whose `BlockLayout` the function carries.
  explicit Origins(llvm::Function& function);

  [[nodiscard]] llvm::SmallVector<Object, 2> of(const llvm::Value* pointer) const;
  /// Whether `pointer` points into nothing but memory of this kind.
  [[nodiscard]] bool only(const llvm::Value* pointer, Kind kind) const;
  [[nodiscard]] bool may_be(const llvm::Value* pointer, Kind kind) const;
  /// Whether the kernel itself may have made it null.
  [[nodiscard]] bool may_be_null(const llvm::Value* pointer) const;
  [[nodiscard]] const std::vector<Access>& accesses() const { return accesses_; }
  /// The variables, and the block, that an unknown pointer may point into.
  [[nodiscard]] llvm::ArrayRef<const llvm::Value*> exposed() const {
    return exposed_.getArrayRef();
  }

  [[nodiscard]] llvm::SmallVector<Borrowed, 2> borrowed_in(const llvm::Value* value) const;
  [[nodiscard]] Regions& regions() { return regions_; }
  /// The regions that an unknown pointer may point into, apart from those that they lead to.
  [[nodiscard]] llvm::ArrayRef<std::uint32_t> exposed_regions() const {
    return exposed_regions_.getArrayRef();
  }

 private:
  /// An address in an object. For a slot, the bytes of its holder that were read.
  struct Place {
    Kind kind;
    bool doubtful = false;
    const llvm::Value* value = nullptr;
    Bytes bytes{};
    std::uint32_t region = 0;  ///< If it is borrowed. On the stack of calls, which variable it is.

    /// The kernel made it, so all that it holds was stored there by the kernel.
    [[nodiscard]] bool has_contents() const { return kind == Kind::local || kind == Kind::heap; }
    [[nodiscard]] bool has_offsets() const {
      return has_contents() || kind == Kind::holder || kind == Kind::constant ||
             kind == Kind::borrowed;
    }
  };
  using Set = llvm::SmallVector<Place, 1>;

  /// What has been written to a local variable or to the heap, at any time.
  struct Contents {
    std::vector<std::pair<Bytes, Set>> stored;
    std::vector<std::pair<Bytes, const llvm::Value*>> copied;  ///< From these pointers.
    bool has_addresses = false;
  };

  /// Before every new offset merges with the old ones. Only a cycle through memory takes that long.
  static constexpr int patient_rounds = 4;

  /// Whether the value's set says all that it can be. That of any other value has only the
  /// addresses that went into it, and using it as a pointer may lead anywhere.
  static bool is_followed(const llvm::Value* value);
  static bool join(Set& into, const Place& place, bool widen = false);
  static bool join_all(Set& into, const Set& places, bool widen = false);
  Set moved(const llvm::GEPOperator& address);
  Place place_of(const llvm::GlobalObject& symbol);
  const Set& set_of(const llvm::Value* value);
  [[nodiscard]] Set with_heads_in_doubt(Set places) const;
  void add_value(Set& into, const llvm::Value* value);
  void add_traces(Set& into, const Set& places) const;
  [[nodiscard]] llvm::SmallVector<Object, 2> slots_of(const Place& place, bool as_pointer) const;
  void expose(const Set& places);

  Set read(const llvm::Value* address, std::int64_t size, bool whole_words);
  Set read(const Place& start, bool whole_words);
  void read_constant(Set& into, const Place& from);
  bool read_members(Set& into, const Place& from);
  void write_members(const Place& to, std::int64_t size);
  void read_local(Set& into, const Place& from, Set& pending);
  void write(const llvm::Value* address, std::int64_t size, const Set& value);
  void copy(const llvm::MemTransferInst& transfer);
  void follow_effects(const llvm::Instruction& instruction);
  Set variable_in_frame(const llvm::CallBase& marker);
  Set result_of(const llvm::Instruction& instruction);
  void follow(const llvm::Instruction& instruction);
  void list_accesses(llvm::Instruction& instruction);

  const llvm::DataLayout& layout_;
  std::unordered_map<const llvm::Value*, Set> sets_;
  llvm::DenseMap<std::pair<const llvm::Value*, std::uint32_t>, Contents> contents_;
  llvm::DenseMap<const llvm::Value*, BlockLayout> holders_;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> order_;
  /// What this round has read at run-time offsets.
  std::map<std::tuple<const llvm::Value*, std::uint32_t, std::int64_t, std::int64_t, std::int64_t,
                      bool, bool>,
           Set>
      reads_;
  llvm::SetVector<const llvm::Value*> exposed_;
  Regions regions_;
  llvm::SetVector<std::uint32_t> exposed_regions_;
  bool reassigns_ = false;     ///< Something may change a pointer in borrowed memory.
  bool blind_writes_ = false;  ///< Something may write to any exposed variable.
  bool changed_ = false;
  int round_ = 0;
  std::vector<Access> accesses_;
};

}  // namespace ingot::compiler
