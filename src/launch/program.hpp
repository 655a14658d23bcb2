#pragma once

// The kernel cache in memory. A kernel has a program for each set of options, target traits and
// pinned values, and a program has a variant for each device and set of facts.

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <ingot/detail/launch/block.hpp>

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

class Program {
 public:
  /// Analyses the kernel, or reads the result from disk.
  explicit Program(compiler::Request request);

  [[nodiscard]] const compiler::Request& request() const { return request_; }
  [[nodiscard]] const compiler::Analysis& analysis() const { return analysis_; }
  [[nodiscard]] const std::string& name() const { return request_.name; }
  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] const std::byte* host_address(const compiler::Place& place,
                                              const void* block) const;

  /// For an incomplete program: the one that has this block's values pinned.
  std::shared_ptr<Program> with_pins(const void* block);
  std::shared_ptr<const Variant> variant(Device device, const abi::Facts& facts);

 private:
  [[nodiscard]] const void* function_at(const compiler::Place& place, const void* block) const;
  [[nodiscard]] std::string pins_of(const void* block) const;
  [[nodiscard]] compiler::Request pinned_request(const void* block) const;
  std::shared_ptr<const Variant> find_variant(Device device, const abi::Facts& facts);
  [[nodiscard]] std::shared_ptr<const Variant> make_variant(Device device,
                                                            const abi::Facts& facts) const;

  compiler::Request request_;
  compiler::Analysis analysis_;
  std::vector<const compiler::Unit*> units_;
  std::string key_;

  std::mutex mutex_;  ///< Guards what follows, and is held while that is compiled.
  /// Both have the most recently used first.
  std::vector<std::pair<std::string, std::shared_ptr<Program>>> pinned_;
  std::vector<std::shared_ptr<const Variant>> variants_;
  bool warned_ = false;
};

/// The complete program for this call, which leaves room for `dynamic_bytes` of threadgroup memory
/// if it can. Throws a `CompileError`.
std::shared_ptr<Program> find_program(const detail::Call& call, const CompileOptions& options,
                                      Device device, Index dynamic_bytes = 0);

/// Drops the programs of a kernel whose unit is about to be freed.
void forget_programs(detail::KernelSource& source);

}  // namespace ingot::launcher
