#pragma once

// What a kernel does with the host's memory that its block leads to. Analysis finds it, and each
// launch follows it through the actual objects.

#include <cstdint>
#include <string>
#include <vector>

#include "abi/host_type.hpp"

namespace ingot::abi::loan {

/// A class that the object behind a pointer to a base may have.
struct Derived {
  std::uint64_t index;  ///< Into the program's host code.
  std::int64_t start;   ///< Of the base in it.
  std::uint64_t size;
};

/// All the memory that one member leads to, in any launch.
struct Region {
  std::uint64_t element_bytes = 0;
  std::uint64_t alignment = 1;
  bool writes = false;
  std::uint8_t grain = 8;  ///< Every write covers whole pieces of this many bytes.
  /// The kernel tests pointers into it against the launch's memory.
  bool guarded = false;
  /// The kernel may store pointers into it.
  bool takes_pointers = false;
  /// The kernel may write to its containers themselves, though that is not proved.
  bool unsafe = false;
  /// The kernel reads past its type, as a cast to a derived class does.
  bool overruns = false;
  /// The class of each object must be looked up.
  bool is_base = false;
  /// Whether it or anything below it has to be looked at even where it stays in place.
  bool inspected = false;
  bool leads_to_writes = false;
  std::vector<Derived> derived{};
  /// The targets are regions. A member that has none is listed only for where it lies.
  std::vector<Member> members{};
  std::string name{};
  std::string race{};  ///< What in it every thread updates, and where; mostly empty.
  /// Where the kernel stores an address in it that means nothing to the host, if it does.
  std::string own_address{};
  /// Where it stores an address in this region that would outlive the copy, if it does.
  std::string lost_address{};

  static void list(auto& io, auto& r) {
    io(r.element_bytes, r.alignment, r.writes, r.grain, r.guarded, r.takes_pointers, r.unsafe,
       r.overruns, r.is_base, r.inspected, r.leads_to_writes, r.derived, r.members, r.name, r.race,
       r.own_address, r.lost_address);
  }
};

/// Part of a host object, which each launch copies into the block.
struct Copy {
  std::uint64_t pointer;  ///< Where the block has the object's address.
  std::int64_t from;      ///< Counted from that.
  std::uint64_t to;
  std::uint64_t size;
  /// 1 if the object has no containers, and so could be an element of any.
  std::uint64_t is_plain;
};

/// The size of a vector in the block, which each launch works out.
struct Count {
  std::uint64_t begin;
  std::uint64_t end;
  std::uint64_t element_bytes;
  std::uint64_t to;
};

/// A global variable that the kernel writes, whose address each launch puts in the block.
struct Global {
  std::uint32_t unit;
  std::uint32_t global;
  std::uint64_t to;
};

/// The source's name for a pointer in the block.
struct Name {
  std::uint64_t offset;
  std::string name;
  std::string container;
  bool is_bare;

  static void list(auto& io, auto& n) { io(n.offset, n.name, n.container, n.is_bare); }
};

struct Plan {
  std::vector<Region> regions{};  ///< The first is the block.
  std::vector<Copy> copies{};     ///< One may read a pointer that an earlier one has copied.
  std::vector<Count> counts{};
  std::vector<Global> globals{};
  std::vector<Name> names{};

  [[nodiscard]] bool borrows() const {
    return !copies.empty() || !counts.empty() ||
           (!regions.empty() && !regions.front().members.empty());
  }

  static void list(auto& io, auto& p) { io(p.regions, p.copies, p.counts, p.globals, p.names); }
};

}  // namespace ingot::abi::loan
