#include "targets/cpu/target.hpp"

#include <gnu/libc-version.h>

#include "base/settings.hpp"
#include "targets/cpu/codegen/generate.hpp"
#include "targets/cpu/codegen/host.hpp"
#include "targets/cpu/device/backend.hpp"

namespace ingot::cpu {
namespace {

class Processor final : public targets::Target {
 public:
  /// With `runner`, one that this machine cannot run.
  explicit Processor(const Host& host, const Target* runner = nullptr) : host_(host) {
    extension = ".s";
    if (runner == nullptr) device = Device();
    understudy = runner;
  }

  [[nodiscard]] std::string name() const override { return host_.name; }

  [[nodiscard]] std::string identity() const override {
    // Code for a level is shipped. Of glibc it needs only the vector functions, of which 2.35 has
    // more.
    std::string glibc = gnu_get_libc_version();
    if (host_.features.empty()) glibc = library_function("_ZGVbN4v_tanhf") ? "2.35 on" : "older";
    return host_.name + " " + host_.features + " glibc " + glibc +
           (host_.has_masks ? " masks" : "") + (settings().resumable ? " resumable" : "") +
           " lanes " + std::to_string(settings().cpu_lanes);
  }

  [[nodiscard]] compiler::Traits traits() const override {
    compiler::Traits traits;
    traits[detail::TargetTrait::threadgroup_bytes] = abi::cpu_threadgroup_bytes;
    traits[detail::TargetTrait::vector_bytes] = static_cast<int>(host_.vector_bits / 8);
    return traits;
  }

  [[nodiscard]] abi::Binary build(const compiler::Request& request,
                                  const compiler::Analysis& analysis, const abi::Facts& facts,
                                  const compiler::Observer& observer) const override {
    const HostScope scope(host_);
    return generate(request, analysis, facts, observer);
  }

 private:
  const Host& host_;
};

const Processor* make_processor() {
  const auto* own = new Processor(own_host());
  const Host* wanted = find_level(settings().ship);
  return wanted == nullptr || wanted->name == own->name() ? own : new Processor(*wanted, own);
}

const targets::Target* choose(Device device, const targets::Choice& choice) {
  if (device != Device() || choice != targets::Choice()) return nullptr;
  static const Processor* const processor = make_processor();
  return processor;
}

}  // namespace

constinit const targets::Family family{{"cpu", discover}, choose};

}  // namespace ingot::cpu
