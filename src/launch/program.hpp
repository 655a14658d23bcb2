#pragma once

// The kernel cache in memory. A kernel has a program for each set of options, target traits and
// pinned values, and a program has a variant for each device and set of facts. No lock is held
// during a compilation, but that of the one thing which is being compiled. Only `find_program` and
// `variant` move to a stack of Ingot's by themselves.

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include <ingot/detail/launch/block.hpp>

#include "launch/lazy.hpp"
#include "targets/target.hpp"

namespace ingot::launcher {

struct Variant {
  Device device;
  abi::Facts facts;
  const targets::Target& target;
  std::vector<std::string> notes;
  std::size_t threadgroup_bytes;
  std::shared_ptr<const runtime::Executable> executable;  ///< Null for another target.
  Index max_threads;
};

/// With `look`, what no cache has is null.
enum class Effort : std::uint8_t { look, compile };

/// A variant that launches have asked the background for.
struct Order {
  std::string pins;  ///< Of the program that it belongs to, if that is not analysed yet.
  Device device;
  abi::Facts facts;
  std::atomic<bool> placed = false;
  std::atomic<bool> ended = false;
  std::atomic<Index> threads = 0;  ///< That other variants have run in its place.
};

class Program : public std::enable_shared_from_this<Program> {
 public:
  /// Reads the kernel's analysis from the cache, or makes it.
  static std::shared_ptr<Program> make(compiler::Request request, Effort effort);

  [[nodiscard]] const compiler::Request& request() const { return request_; }
  [[nodiscard]] const compiler::Analysis& analysis() const { return analysis_; }
  [[nodiscard]] const std::string& name() const { return request_.name; }
  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] const std::byte* host_address(const compiler::Place& place,
                                              const void* block) const;

  /// What an incomplete program wants to know of this block.
  [[nodiscard]] std::string pins_of(const void* block) const;
  /// For an incomplete program: the one that has this block's values pinned.
  std::shared_ptr<Program> with_pins(const void* block, Effort effort);
  /// For one that wants data: the one that reads it from the block instead. It may be incomplete.
  std::shared_ptr<Program> without_pins(Effort effort);
  /// For one that wants host code: the one that knows these functions and pointers to virtual
  /// tables too, which is this one if none is new. Addresses with no embedded code are left out. It
  /// may be incomplete.
  std::shared_ptr<Program> with_host_code(std::span<const void* const> addresses, Effort effort);
  /// The one that has what this one wants of the block and of globals; this one if that is nothing.
  std::shared_ptr<Program> next(const void* block, Effort effort);
  /// The one that borrows in another way. It may be incomplete.
  std::shared_ptr<Program> with_borrowing(compiler::Borrowing borrowing);
  /// The one last noted, whose host code is likely to be what the next launch needs; or this one.
  std::shared_ptr<Program> with_most_code();
  void note_most_code(std::shared_ptr<Program> program);
  [[nodiscard]] bool borrows() const { return borrows_; }

  /// The variant for launches like this one.
  std::shared_ptr<const Variant> variant(Device device, const abi::Facts& facts,
                                         Effort effort = Effort::compile);
  /// The facts that it is compiled for, which may be fewer.
  abi::Facts facts_of_variant(Device device, const abi::Facts& facts);
  /// Some variant in memory that is right for such a launch, or null.
  std::shared_ptr<const Variant> other_variant(Device device, const abi::Facts& facts);
  /// The one that is right for nearly every launch, or null if it is not for this one.
  std::shared_ptr<const Variant> general_variant(Device device, const abi::Facts& facts,
                                                 Effort effort);
  /// Leaves a variant in the cache. It reads no unit, so that may be unloaded meanwhile.
  void compile_ahead(Device device, const abi::Facts& facts) const;

  // These write to the folder of shipped kernels what it lacks.
  void ship_analysis();
  void ship_variant(const targets::Target& target, Device device, const abi::Facts& facts);

  /// Counts the launches that have had to wait for this kernel.
  int note_wait() { return ++waits_; }
  /// Finds or adds it.
  std::shared_ptr<Order> order(std::string pins, Device device, const abi::Facts& facts);

 private:
  struct Slot {
    Device device;
    abi::Facts facts;
    Lazy<const Variant> variant{};
  };
  using Slots = std::vector<std::shared_ptr<Slot>>;

  [[nodiscard]] const void* word_at(const compiler::Place& place, const void* block) const;
  [[nodiscard]] const void* function_at(const compiler::Place& place, const void* block) const;
  [[nodiscard]] compiler::Request pinned_request(const void* block) const;
  // Under the mutex.
  static const std::shared_ptr<Slot>* slot_in(Slots& slots, Device device, const abi::Facts& facts,
                                              bool adds);
  const std::shared_ptr<Slot>& slot_for(Device device, const abi::Facts& facts);

  [[nodiscard]] std::string key_of(const abi::Facts& facts, const std::string& identity) const;
  /// Null if the device cannot load it.
  [[nodiscard]] std::shared_ptr<const Variant> load_entry(
      const Slot& slot, const std::optional<std::string>& entry) const;
  [[nodiscard]] std::shared_ptr<const Variant> make_variant(const Slot& slot, Effort effort,
                                                            bool counts) const;
  [[nodiscard]] std::shared_ptr<const Variant> load(Device device, const abi::Facts& facts,
                                                    abi::Binary binary) const;

  compiler::Request request_;
  compiler::Analysis analysis_;
  std::vector<const compiler::Unit*> units_;
  std::string analysis_key_;
  std::string key_;
  std::atomic<bool> is_shipped_ = false;
  std::atomic<int> waits_ = 0;
  Lazy<Program> unpinned_;
  std::array<Lazy<Program>, 4> by_borrowing_;
  bool borrows_ = false;

  std::mutex mutex_;  ///< Guards what follows. Each list has the most recently used first.
  std::vector<std::pair<std::string, std::shared_ptr<Lazy<Program>>>> pinned_;
  std::vector<std::pair<std::vector<const void*>, std::shared_ptr<Lazy<Program>>>> with_code_;
  std::shared_ptr<Program> most_code_;
  Slots variants_;
  Slots generals_;
  Slots shipped_;  ///< These stay empty.
  std::vector<std::shared_ptr<Order>> orders_;
  bool warned_ = false;
};

/// The target whose code the device runs.
const targets::Target& running_target(Device device, const CompileOptions& options);

/// The program for this call before anything is pinned. It leaves room for `dynamic_bytes` of
/// threadgroup memory if it can. It is for the running target, unless another is given. Throws a
/// `CompileError`, as the next two do.
std::shared_ptr<Program> first_program(const detail::Call& call, const CompileOptions& options,
                                       Device device, Index dynamic_bytes = 0,
                                       const targets::Target* target = nullptr);

/// `program` with all that it wants of `block` pinned, and with the host code that lies there.
std::shared_ptr<Program> completed(std::shared_ptr<Program> program, const void* block,
                                   Effort effort);

/// The complete program for this call.
std::shared_ptr<Program> find_program(const detail::Call& call, const CompileOptions& options,
                                      Device device, Index dynamic_bytes = 0,
                                      Effort effort = Effort::compile);

/// Drops the programs of a kernel whose unit is about to be freed.
void forget_programs(detail::KernelSource& source);

/// Counts a variant that the background is to compile.
void count_order();

}  // namespace ingot::launcher
