#pragma once

// The compiler works in two stages. `analyze` links, simplifies and validates a kernel, and knows
// of the target only the traits that the kernel's own code asks for, so every device accepts and
// refuses the same code. `build`, in generator.hpp, turns the result into a binary for one target
// and one set of facts about a launch. Any thread may call either.

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <ingot/detail/kernel/traits.hpp>
#include <ingot/detail/launch/source.hpp>
#include <ingot/launch/inspect.hpp>
#include <ingot/launch/options.hpp>

#include "abi/facts.hpp"
#include "abi/kernel_info.hpp"

namespace ingot::abi::loan {
struct Plan;
}

namespace ingot::compiler {

using abi::Binary, abi::Facts, abi::KernelInfo, abi::Print, abi::Site;
using detail::Unit;

/// A function or constant that a unit defines.
struct Symbol {
  const Unit* unit = nullptr;
  std::string name;
};

/// Bytes of the argument block that are compiled in.
struct PinnedData {
  std::uint32_t offset;
  std::string bytes;
  std::uint8_t bits = 0xff;  ///< Those of each byte that count. `bytes` has 0 for the others.
};

/// What to make a `PinnedData` of.
struct WantedData {
  std::uint32_t offset;
  std::uint32_t size;
  std::uint8_t bits = 0xff;
};

/// A function pointer that is compiled in.
struct PinnedFunction {
  const Unit* unit;      ///< Of the host variable that holds it; null for the argument block.
  std::uint32_t global;  ///< Into `Unit::globals`.
  std::uint32_t offset;
  Symbol function;  ///< With no unit for a null pointer.
};

/// A function, or a place in a virtual table, whose address on the host a kernel may find in
/// memory.
struct HostCode {
  Symbol symbol;
  std::uint32_t offset;
  const void* address;  ///< In this process. It is neither compiled in nor part of a key.
};

/// What analysis knows of a target. `values` are the answers of `ingot_target_trait`.
struct Traits {
  std::array<int, detail::target_trait_count> values{};
  bool is_export = false;  ///< The code is source, for a program that has no Ingot.

  int& operator[](detail::TargetTrait trait) { return values[static_cast<std::size_t>(trait)]; }
  friend bool operator==(const Traits&, const Traits&) = default;
};

struct Span {
  std::uint32_t offset;
  std::uint32_t size;
};

/// How a kernel treats the host's memory that its block leads to.
enum class Borrowing : std::uint8_t {
  with_copies,  ///< What it only reads of single objects is copied into the block.
  in_place,     ///< Nothing is copied into the block, since a copy could go stale.
  none,         ///< Its pointers must lead into arrays.
  everything,   ///< It counts as reading and writing all that it can reach.
};

struct Request {
  const Unit* unit;
  std::uint64_t index;
  int rank;  ///< Of a `parallel_for`, else 0.
  std::string name;
  CompileOptions options;
  std::vector<PinnedData> data;
  std::vector<PinnedFunction> functions;
  Traits traits{};
  std::vector<Span> parts{};  ///< Where the callable and each argument lie in the block.
  bool pins_data = true;      ///< Otherwise specialised values are read from the block.
  std::vector<HostCode> host_code{};
  Borrowing borrowing = Borrowing::with_copies;
};

/// Somewhere in the argument block or in a host variable.
struct Place {
  static constexpr std::uint32_t block = ~0U;
  std::uint32_t unit;  ///< Into the kernel's units, or `block`.
  std::uint32_t global;
  std::uint32_t offset;
};

/// A symbol that another file supplied. A kernel's units are its own, those of its host code and of
/// its pinned functions, and then those of its links, each listed once.
struct Link {
  std::string symbol;
  std::uint64_t hash[2];
};

/// A host variable that each launch copies to the end of the block.
struct CopiedGlobal {
  Place from;
  Span to;
  std::string name;

  /// Whether `from` is instead a host function that initialises a static local, to be called first.
  [[nodiscard]] bool is_initializer() const { return to.size == 0; }
};

/// A pointer in the block that the kernel uses.
struct PointerSlot {
  std::uint32_t offset;
  bool writes;
  bool doubtful;  ///< It may be something else, or stay unused, so a launch cannot refuse it.
  std::uint8_t view_rank;  ///< If it is that of a `View`, the number of extents that follow it.
  std::uint32_t element_bytes;  ///< Of that view, or 0 if its file does not say.
};

/// What a kernel does through pointers that the analysis could not follow to their source.
enum class BlindAccess : std::uint8_t { none, reads, writes };

struct StrideSlot {
  std::uint32_t offset;
  bool last;  ///< Of its view, and so most likely 1.
};

/// A value that each launch writes into its copy of the block.
struct Patch {
  std::uint32_t offset;
  std::uint64_t value;
};

struct Analysis {
  std::vector<Link> links;

  // While either of these has an entry, the rest is empty: pin them, and analyse again.
  std::vector<WantedData> wanted_data;
  std::vector<Place> wanted_functions;

  KernelInfo info;
  std::string bitcode;
  std::uint32_t block_size = 0;  ///< With the copied globals.
  std::vector<CopiedGlobal> globals;
  std::vector<Patch> patches;
  std::vector<PointerSlot> pointers;
  /// Unless `none`, the kernel may use every array that any bytes of the block point into.
  BlindAccess blind_access = BlindAccess::none;
  bool synchronizes = false;           ///< It has atomic or volatile accesses, or fences.
  std::optional<std::uint32_t> reach;  ///< Where in the block the kernel wants an `abi::Reach`.
  std::vector<std::uint32_t> extents;  ///< Offsets of those that the kernel reads.
  std::vector<StrideSlot> strides;
  std::vector<Span> counts;  ///< Other integers that it compares with, which may equal an extent.
  std::uint64_t threadgroup_bytes = 0;
  std::uint32_t dynamic_slots = 0;
  std::uint32_t chosen_threads = 0;  ///< The group size that the kernel chose itself, or 0.
  std::vector<std::string> places;   ///< Where each of `info.sites` is in the source.
  std::vector<std::string> notes;
  bool rounds_alike = false;    ///< Whatever facts and values are compiled in.
  bool variants_agree = false;  ///< In all else too, so that one may serve in place of another.
  bool uses_simd_groups = false;
  bool loops = false;
  /// It calls or compares a function pointer, or reads a virtual table, whose address may come from
  /// memory. A thread fails there if the address is the host's, and not in `Request::host_code`.
  bool wants_host_code = false;
  std::vector<Place> code_places;  ///< The words of the block and of globals that may be such.
  /// Where in the block the kernel wants the addresses of `Request::host_code`.
  std::optional<std::uint32_t> host_code;
  std::shared_ptr<const abi::loan::Plan> loan;  ///< Null if the block's type has no pointer.

  [[nodiscard]] bool complete() const { return wanted_data.empty() && wanted_functions.empty(); }
};

/// Receives the code of each stage as text. Leave it empty to skip the printing.
using Observer = std::function<void(Stage, std::string)>;

/// Throws a `CompileError` that lists everything with no device form.
Analysis analyze(const Request& request, const Observer& observer);

}  // namespace ingot::compiler
