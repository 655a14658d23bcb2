#include "targets/cuda/target.hpp"

#include <atomic>
#include <charconv>
#include <cstdio>
#include <map>
#include <mutex>

#include "base/hash.hpp"
#include "base/settings.hpp"
#include "targets/cuda/codegen/generate.hpp"
#include "targets/cuda/codegen/libdevice.hpp"
#include "targets/cuda/codegen/ptxas.hpp"
#include "targets/cuda/device/backend.hpp"
#include "targets/cuda/device/foreign/load.hpp"
#include "targets/cuda/device/function.hpp"
#include "targets/cuda/device/rehearsal.hpp"

namespace ingot {
namespace cuda {
namespace {

/// A GPU of this machine, or one that need not be present.
class Gpu final : public targets::Target {
 public:
  Gpu(int architecture, std::optional<Device> present, const Target* runner = nullptr)
      : chip_{architecture} {
    understudy = runner;
    extension = ".ptx";
    device = present;
    coalesces = true;
    if (present) chip_ = {architecture, ptx_version(), settings().gpu_generation};
  }

  [[nodiscard]] std::string name() const override {
    return "sm_" + std::to_string(chip_.architecture);
  }

  [[nodiscard]] std::string identity() const override {
    const Generation generation = generation_of(chip_);
    static const std::string maths =
        libdevice().source == "built in" ? "" : hash_of(libdevice().bytes);
    return name() + " as " + std::to_string(generation.architecture) + " ptx " +
           std::to_string(generation.ptx_version) + " " + maths + " driver " +
           std::to_string(device ? driver_version() : 0);
  }

  [[nodiscard]] compiler::Traits traits() const override {
    compiler::Traits traits;
    traits[detail::TargetTrait::gpu] = 1;
    traits[detail::TargetTrait::matrix_unit] = static_cast<int>(matrix_unit_of(chip_));
    traits[detail::TargetTrait::threadgroup_bytes] =
        device ? static_cast<int>(device->limits().threadgroup_memory)
               : threadgroup_bytes_of(chip_.architecture);
    return traits;
  }

  [[nodiscard]] abi::Binary build(const compiler::Request& request,
                                  const compiler::Analysis& analysis, const abi::Facts& facts,
                                  const compiler::Observer& observer) const override {
    abi::Binary binary = generate(request, analysis, facts, chip_, observer);
    if (!device) binary.notes.emplace_back("ptxas -v tells its registers and spills.");
    if (device && !observer && !binary.loads_as_text)
      binary.code = assemble(*context_of(*device), binary.code, request.name);
    return binary;
  }

  [[nodiscard]] std::string portable_identity() const override {
    return name() + " as " + std::to_string(generation_of(chip_).architecture);
  }

  [[nodiscard]] abi::Binary build_portable(const compiler::Request& request,
                                           const compiler::Analysis& analysis,
                                           const abi::Facts& facts) const override {
    abi::Binary binary = generate(request, analysis, facts, chip_, {});
    static std::atomic<bool> warned = false;
    if (std::optional<std::string> cubin = run_ptxas(binary.code, chip_.architecture)) {
      binary.code = std::move(*cubin);
      binary.loads_as_text = false;
    } else if (!warned.exchange(true)) {
      std::fprintf(stderr,
                   "ingot: warning: no ptxas could assemble kernel '%s' for %s, so PTX is shipped, "
                   "which the driver must compile. Put the CUDA toolkit's ptxas on the PATH.\n",
                   request.name.c_str(), name().c_str());
    }
    return binary;
  }

 private:
  Chip chip_;
};

const targets::Target* choose(Device device, const targets::Choice& choice) {
  const Context* context = context_of(device);
  const auto* named = choice.get_if<CudaTarget>();
  if (context == nullptr && choice == targets::Choice() && is_rehearsal(device)) {
    static const Gpu rehearsed(Architecture(settings().ship).number, std::nullopt,
                               &targets::choose(Device()));
    return &rehearsed;
  }
  if (named == nullptr && (context == nullptr || choice != targets::Choice())) return nullptr;
  const int own = context == nullptr ? -1 : context->architecture();
  const int architecture = named == nullptr ? own : named->architecture.number;
  const bool present = context != nullptr && architecture == own;

  static std::mutex mutex;
  static std::map<std::pair<int, const Context*>, Gpu> known;
  const std::scoped_lock lock(mutex);
  return &known
              .try_emplace({architecture, present ? context : nullptr}, architecture,
                           present ? std::optional(device) : std::nullopt)
              .first->second;
}

std::optional<targets::Choice> parse(std::string_view text) {
  if (text.find_first_of("0123456789") == std::string_view::npos) return std::nullopt;
  return CudaTarget{text};
}

}  // namespace

constinit const targets::Family family{{"cuda", discover}, choose, parse, load_foreign};

}  // namespace cuda

Architecture::Architecture(std::string_view name) : number(0) {
  const std::string_view digits = name.substr(name.starts_with("sm_") ? 3 : 0);
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || (end != digits.end() && std::string_view(end, digits.end()) != "a")) {
    throw CompileError("'" + std::string(name) +
                       "' is not an NVIDIA architecture. Write it as sm_90.");
  }
}

}  // namespace ingot
