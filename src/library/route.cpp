// Where a launch of C++ code enters. It goes straight on, unless a setting sends it round by Metal.

#include <ingot/launch/kernel.hpp>

#include "base/settings.hpp"
#include "launch/checks.hpp"
#include "launch/launch.hpp"
#include "library/via_metal.hpp"

namespace ingot {
namespace {

void route(const detail::Call& call, const Launch& config, const launcher::Compiled* compiled) {
  if (settings().via_metal &&
      launcher::launch_via_metal(call, config,
                                 compiled != nullptr ? compiled->options : config.options)) {
    return;
  }
  launcher::launch(call, config, compiled);
}

}  // namespace

void detail::launch_call(const Call& call, const Launch& config) { route(call, config, nullptr); }

const Launch& detail::default_launch() {
  static const Launch config;
  return config;
}

void CompiledKernel::launch(const detail::Call& call, const Launch& config) const {
  if (config.options != CompileOptions() && config.options != compiled_->options) {
    launcher::refuse_launch(name(),
                            "it is already compiled, so the launch cannot have other options. "
                            "Give them to compile.");
  }
  route(call, config, compiled_.get());
}

}  // namespace ingot
