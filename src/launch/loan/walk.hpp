#pragma once

// Follows a kernel's plan through the host's objects, and finds the memory that a launch borrows.

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory_resource>
#include <string>
#include <unordered_map>
#include <vector>

#include "abi/loan.hpp"
#include "launch/loan/rows.hpp"
#include "launch/program.hpp"
#include "runtime/memory/layout.hpp"

namespace ingot::launcher {

class Reached;
class Residence;

/// The memory that one pointer leads to.
struct Piece {
  /// As a piece's number: the block, or memory that is not copied.
  static constexpr std::uint32_t block = ~0U;
  static constexpr std::uint32_t in_place = block - 1;
  /// From this size on, it is worth a transfer of its own.
  static constexpr std::size_t large_bytes = std::size_t{256} << 10U;

  std::byte* host;
  std::size_t bytes;
  std::byte* device = nullptr;  ///< Known at first only if it is resident.
  std::uint32_t home = 0;       ///< The piece that covers it and all that overlap it.
  std::uint8_t grain = 0;       ///< Of the writes to it, or 0 if there are none.
  std::uint8_t alignment_bits = 0;
  bool has_pointers = false;
  /// It overlaps no other, unless its owner does.
  bool alone = false;

  [[nodiscard]] runtime::Span span() const { return {host, host + bytes}; }
};

/// A member of a borrowed object or of the block, whose copy must lead to the copy of `target`.
struct Lead {
  std::byte* word;
  const abi::loan::Member* member;
  std::uint32_t holder;
  std::uint32_t target;
};

/// What a walk has found.
struct Findings {
  /// A pointer that the kernel may replace.
  struct Word {
    std::byte* at;
    std::uint32_t holder;
  };
  /// A word of a container, which the kernel must leave as it is.
  struct Kept {
    std::byte* at;
    std::uintptr_t value;
    const abi::loan::Region* region;
  };

  std::vector<Piece> pieces;
  std::vector<Rows> rows;
  std::vector<Lead> leads;
  std::vector<Word> words;
  std::vector<Kept> kept;
  std::vector<std::pair<std::int64_t, std::uint32_t>> slots;  ///< In the block, and their pieces.
  std::vector<const void*> new_code;                          ///< That the program does not know.
  /// How the kernel would have to borrow for this launch, if not as it does.
  std::optional<compiler::Borrowing> instead;
  const abi::loan::Region* race = nullptr;
  const abi::loan::Region* unknown_class = nullptr;
  bool on_host = false;  ///< Some of the memory is the host's, and not resident.
  bool resident = false;
  bool resident_takes_pointers = false;
  bool waits = false;  ///< It borrows an empty container, and so behaves as if that had elements.

  void clear();
};

/// For a pointer that leads to host memory, and has no extent.
[[noreturn]] void refuse_bare_pointer(const std::string& kernel, const std::string& name,
                                      const std::string& container);

class Walk {
 public:
  enum class Purpose : std::uint8_t {
    use_in_place,  ///< Only what has to be checked is visited.
    copy,
    copy_with_rows,  ///< The same, but it finds `Rows` where it can.
    keep,            ///< For a `ResidentScope`, which leaves out the containers that it names.
  };

  /// The arrays that it meets are added to `reached`.
  Walk(const Program& program, Purpose purpose, Device device, Reached& reached, Findings& found);

  /// Also makes the plan's copies in `block`.
  void run(std::byte* block);

 private:
  using Member = abi::loan::Member;
  using Region = abi::loan::Region;

  struct Elements {
    std::byte* first;
    std::size_t count;
    const Region* region;
    std::uint32_t piece;
    int depth = 0;
  };
  struct Source {
    runtime::Span span;
    std::uint64_t pointer;
  };

  bool copy_referents(std::byte* block);
  [[nodiscard]] bool is_there(const Member& member, const std::byte* element,
                              std::int64_t repeat) const;
  [[nodiscard]] bool is_routine(const Region& region, const std::byte* element, int depth) const;
  [[nodiscard]] bool leads_to_routine(const Member& member, const std::byte* word, int depth) const;
  bool are_routine(const Elements& elements);
  [[nodiscard]] bool overlaps_source(runtime::Span span, const Member* slot) const;
  bool take_rows(const Member& member, const Elements& holder);
  void visit(const Elements& elements);
  void visit_member(const Member& member, std::byte* element, const Elements& holder);
  void note_place(const Member& member, std::byte* word, const Elements& holder);
  bool enter_head(const Member& member, std::byte* word, const Elements& holder);
  void follow(const Member& member, std::byte* word, const Elements& holder);
  bool returns_to_head(const Member& member, std::byte* word, const Elements& holder);
  bool stays_with_host(const Member& member, runtime::Span span, const Elements& holder,
                       Elements target);
  bool is_fresh(const Member& member, runtime::Span span, Elements& target);
  void borrow(const Member& member, std::byte* word, runtime::Span span, const Elements& holder,
              Elements target);
  void follow_bare(const Member& member, const std::byte* pointer);
  std::size_t number_of(const void* code);
  runtime::Span object_at(std::byte* start, const Region& region);
  std::optional<runtime::Span> extent_of(const Member& member, const std::byte* word);
  bool is_in_array(const Member& member, runtime::Span span);
  void check_readable(runtime::Span span, const Region& region);
  void check_use(const Region& region, runtime::Span span, const Member* slot);
  std::byte* resident_address(runtime::Span span, const Region& region);
  [[noreturn]] void refuse(const Region& region, const std::string& problem) const;

  const Program& program_;
  const abi::loan::Plan& plan_;
  const Purpose purpose_;  ///< Never `copy_with_rows`.
  const bool finds_rows_;
  const Device device_;
  Reached& reached_;
  Findings& found_;
  const runtime::Span arrays_;
  const std::vector<std::shared_ptr<Residence>> residences_;

  /// Spares most launches the heap.
  std::array<std::byte, 1024> room_;
  std::pmr::monotonic_buffer_resource arena_{room_.data(), room_.size()};
  std::pmr::vector<Elements> pending_{&arena_};
  /// By address, for each region with pointers that more than one pointer may lead to.
  std::map<const Region*,
           std::unordered_map<const std::byte*, std::pair<std::size_t, std::uint32_t>>>
      visited_;
  std::pmr::vector<Source> sources_{&arena_};
  bool checks_rows_ = false;  ///< A source could be an element of any container.
  const Member* last_listed_ = nullptr;
  const void* lister_ = nullptr;
  std::uintptr_t readable_ = 0;
  runtime::Span apart_{};  ///< No array lies in it.
};

}  // namespace ingot::launcher
