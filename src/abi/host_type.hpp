#pragma once

// Where the pointers of a C++ type lie, and how much memory each leads to. The plugin reads this
// from the source, since LLVM's pointers have no type.

#include <cstdint>
#include <string>
#include <vector>

namespace ingot::abi::loan {

/// On an entry point or a host variable: its type. A type's node has the packed `Type`, and then
/// for each member its target's node, or null.
inline constexpr const char* type_metadata = "ingot.type";
/// Of a unit: pairs of a symbol's name and a type. The symbol is a class's virtual table, or the
/// function through which a `std::function` calls its target.
inline constexpr const char* classes_metadata = "ingot.classes";
/// Starts the name of a function that lists the memory of a `BorrowedMemory` type.
inline constexpr const char* lister_prefix = "ingot.lister.";

inline constexpr std::uint32_t no_target = ~0U;

enum class Kind : std::uint8_t {
  object,   ///< Leads to one.
  range,    ///< Leads to elements, up to the pointer at `extent`.
  counted,  ///< Leads to `fixed` elements, and as many more as the integer at `extent` says, if
            ///< any.
  listed,   ///< Leads into memory that the function `key` lists.
  view,     ///< Of a `View`, of rank `extent` and with elements of `fixed` bytes.
  bare,     ///< Has no extent.
  code,     ///< Of a function or a virtual table.
};

/// Who else may lead to the same memory, and what a kernel may do to the member.
enum class Hold : std::uint8_t {
  alone,       ///< It owns memory of its own from the heap.
  shared,      ///< It owns the memory, perhaps with others.
  bound,       ///< A reference.
  assignable,  ///< It owns nothing.
};

/// A member exists only while some bytes have a value, as in a `std::optional`.
struct Condition {
  std::int64_t offset;  ///< From the start of the element.
  std::int64_t stride;  ///< From one repeat of the member to the next.
  std::uint64_t value;
  /// Of the integer there. If 0, a code address lies there, and `value` is into the program's host
  /// code.
  std::uint64_t size;
};

struct Member {
  std::int64_t offset = 0;  ///< Of the pointer.
  std::uint64_t repeats = 1;
  std::int64_t stride = 0;
  Kind kind = Kind::bare;
  Hold hold = Hold::assignable;
  bool nullable = false;
  bool is_called = false;  ///< In a plan: it is code that the launch must look up.
  /// It leads to a node of a list, a tree or a hash table, or back to the container's head.
  bool is_link = false;
  bool is_head = false;  ///< It is such a link in the head, which starts at `header`.
  // These offsets count from the pointer.
  std::int64_t extent = 0;
  std::vector<std::int64_t> companions{};  ///< Other pointers into the same memory.
  std::int64_t header = 0;                 ///< The start of the container,
  std::uint64_t header_bytes = 8;          ///< and its size.
  std::uint64_t fixed = 0;
  std::int64_t start = 0;  ///< How far inside its object the pointer points.
  std::vector<Condition> conditions{};
  std::uint32_t target = no_target;
  /// For code that tells which class lies at `header`: the base class or the signature.
  std::string key{};
  std::string name{};       ///< As the source has it, such as "mesh.cells".
  std::string container{};  ///< The standard class that the pointer is part of, if any.

  [[nodiscard]] bool borrows() const { return kind <= Kind::listed; }
  [[nodiscard]] bool owns() const { return hold <= Hold::shared; }

  static void list(auto& io, auto& m) {
    io(m.offset, m.repeats, m.stride, m.kind, m.hold, m.nullable, m.is_called, m.is_link, m.is_head,
       m.extent, m.companions, m.header, m.header_bytes, m.fixed, m.start, m.conditions, m.target,
       m.key, m.name, m.container);
  }
};

/// What a class can stand for: one of its polymorphic bases, or a `std::function`.
struct Role {
  std::string key;
  std::int64_t offset;

  static void list(auto& io, auto& role) { io(role.key, role.offset); }
};

/// Only for messages.
struct FieldName {
  std::int64_t offset;
  std::string name;

  static void list(auto& io, auto& field) { io(field.offset, field.name); }
};

struct Type {
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
  /// It is polymorphic, and the object may be of a derived class. Its first member is the pointer
  /// that tells.
  bool is_base = false;
  std::vector<Member> members{};
  std::vector<Role> roles{};
  std::vector<FieldName> fields{};  ///< In the order of their offsets.

  static void list(auto& io, auto& t) {
    io(t.size, t.alignment, t.is_base, t.members, t.roles, t.fields);
  }
};

/// Moves a member, as when its type is part of a larger one.
inline Member shifted(Member member, std::int64_t by) {
  member.offset += by;
  for (Condition& condition : member.conditions) condition.offset += by;
  return member;
}

inline std::string joined_names(const std::string& outer, const std::string& inner) {
  if (outer.empty() || inner.empty() || inner.front() == '[') return outer + inner;
  return outer + "." + inner;
}

}  // namespace ingot::abi::loan
