#pragma once

#include <llvm/ADT/SmallVector.h>

#include <deque>
#include <map>

#include "compiler/analysis/host_types.hpp"
#include "compiler/analysis/offsets.hpp"

namespace ingot::compiler {

/// The host's memory that a block leads to, by the types of its pointers. A *region* stands for all
/// that one member leads to, such as every row of a vector of vectors. Region 0 is the block. The
/// others are added as they are asked for. Members of recursive types share theirs, so they end.
class Regions {
 public:
  struct Region {
    /// With the members of derived classes too. Empty where the memory is an array's.
    const HostType* type = nullptr;
    const HostMember* via = nullptr;
    std::uint32_t parent = 0;
    std::string name{};
    bool is_sequence = false;
    bool is_slot = false;    ///< One pointer of the block leads to it.
    bool is_merged = false;  ///< Other regions than its parent may lead to it.
    std::map<const HostMember*, std::uint32_t> children{};

    [[nodiscard]] bool is_nodes() const { return via != nullptr && via->is_link; }
    [[nodiscard]] std::string element_name() const {
      return name + (is_sequence || is_nodes() ? "[]" : "");
    }
  };

  /// A member that some bytes may overlap.
  struct Hit {
    const HostMember* member;
    bool certain;    ///< They are meant for it, and do not only index an array beside it.
    bool contested;  ///< Another class has a member in the same place.
  };

  /// Empty unless the function may borrow.
  explicit Regions(const llvm::Function& entry);

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(regions_.size()); }
  const Region& operator[](std::uint32_t region) const { return regions_[region]; }

  std::uint32_t behind(std::uint32_t region, const HostMember& member);
  /// Where in a region the pointers that lead to it point.
  [[nodiscard]] Offsets start_of(std::uint32_t region) const;
  [[nodiscard]] llvm::SmallVector<Hit, 2> pointers_in(std::uint32_t region, Bytes bytes) const;
  /// The same for all the bytes of the containers, such as a string's length.
  [[nodiscard]] llvm::SmallVector<Hit, 2> headers_in(std::uint32_t region, Bytes bytes) const;
  /// The classes that an object of a polymorphic type may have.
  [[nodiscard]] std::vector<abi::loan::Derived> derived_from(const HostType& base) const;

 private:
  struct Class {
    std::uint64_t index;
    HostType type;
    std::int64_t start;

    [[nodiscard]] bool stands_for(const HostMember& selector) const;
  };

  const HostType& type_of(const llvm::MDNode* node);
  [[nodiscard]] llvm::SmallVector<Hit, 2> hits(std::uint32_t region, Bytes bytes,
                                               bool headers) const;

  std::vector<Class> classes_;
  std::map<const llvm::MDNode*, HostType> types_;
  std::deque<Region> regions_;
  std::map<const void*, std::uint32_t> merged_;
};

}  // namespace ingot::compiler
