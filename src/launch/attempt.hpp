#pragma once

#include "launch/binding.hpp"

namespace ingot::launcher {

/// One launch, which each program that might serve it observes in turn.
struct Attempt {
  const detail::Call& call;
  const Launch& config;
  const CompileOptions& options;
  Device device;
  Binding& binding;
  abi::Facts& facts;
  runtime::Dispatch dispatch{};

  /// Checks and binds it, and finds its facts. Returns whether there is anything to run.
  bool observe(const Program& program, bool coalesces);
  /// Observes the program that suits what it borrows, and returns that; or null if there is nothing
  /// to run. `visit` sees each one on the way.
  std::shared_ptr<Program> settle(const std::shared_ptr<Program>& first, bool coalesces,
                                  const std::function<void(Program&)>& visit = {});
  /// After `observe` with the same program.
  void submit(const Program& program, const Variant& variant);
};

}  // namespace ingot::launcher
