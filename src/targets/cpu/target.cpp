#include "targets/cpu/target.hpp"

#include <gnu/libc-version.h>

#include "base/settings.hpp"
#include "targets/cpu/codegen/generate.hpp"
#include "targets/cpu/codegen/host.hpp"
#include "targets/cpu/device/backend.hpp"

namespace ingot::cpu {
namespace {

/// The processor that this process runs on.
class Processor final : public targets::Target {
 public:
  Processor() {
    extension = ".s";
    device = Device();
  }

  [[nodiscard]] std::string name() const override { return host().name; }

  [[nodiscard]] std::string identity() const override {
    return host().name + " " + host().features + " glibc " + gnu_get_libc_version() +
           (host().has_masks ? " masks" : "") + (settings().resumable ? " resumable" : "") +
           " lanes " + std::to_string(settings().cpu_lanes);
  }

  [[nodiscard]] compiler::Traits traits() const override {
    compiler::Traits traits;
    traits[detail::TargetTrait::threadgroup_bytes] = abi::cpu_threadgroup_bytes;
    traits[detail::TargetTrait::vector_bytes] = static_cast<int>(host().vector_bits / 8);
    return traits;
  }

  [[nodiscard]] abi::Binary build(const compiler::Request& request,
                                  const compiler::Analysis& analysis, const abi::Facts& facts,
                                  const compiler::Observer& observer) const override {
    return generate(request, analysis, facts, observer);
  }
};

const targets::Target* choose(Device device, const targets::Choice& choice) {
  static const Processor processor;
  return device == Device() && choice == targets::Choice() ? &processor : nullptr;
}

}  // namespace

constinit const targets::Family family{{"cpu", discover}, choose};

}  // namespace ingot::cpu
