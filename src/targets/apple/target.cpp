#include "targets/apple/target.hpp"

#include <map>
#include <mutex>

#include <ingot/kernel/version.hpp>

#include "targets/apple/codegen/generate.hpp"
#include "targets/apple/codegen/versions.hpp"

namespace ingot::apple {
namespace {

class MetalSource final : public targets::Target {
 public:
  explicit MetalSource(const AppleTarget& versions) : versions_(versions) {
    extension = ".metal";
    coalesces = true;
  }

  [[nodiscard]] std::string name() const override { return describe(versions_); }
  [[nodiscard]] std::string identity() const override { return name(); }

  [[nodiscard]] compiler::Traits traits() const override {
    using enum detail::TargetTrait;
    compiler::Traits traits;
    traits[gpu] = 1;
    traits[threadgroup_bytes] = most_threadgroup_bytes;
    traits[metal_version] = detail::to_trait(versions_.metal);
    traits[air_version] = detail::to_trait(versions_.air);
    traits[apple_family] = versions_.family;
    traits.is_export = true;
    return traits;
  }

  [[nodiscard]] abi::Binary build(const compiler::Request& request,
                                  const compiler::Analysis& analysis, const abi::Facts& facts,
                                  const compiler::Observer& observer) const override {
    return generate(request, analysis, facts, versions_, observer);
  }

 private:
  AppleTarget versions_;
};

const targets::Target* choose(Device /*device*/, const targets::Choice& choice) {
  const auto* wanted = choice.get_if<AppleTarget>();
  if (wanted == nullptr) return nullptr;
  const AppleTarget versions = resolved(*wanted);
  static std::mutex mutex;
  static std::map<std::string, MetalSource> known;
  const std::scoped_lock lock(mutex);
  return &known.try_emplace(describe(versions), versions).first->second;
}

std::optional<targets::Choice> parse(std::string_view text) {
  return text == "apple" ? std::optional<targets::Choice>(AppleTarget{}) : std::nullopt;
}

}  // namespace

constinit const targets::Family family{{"apple", nullptr}, choose, parse};

}  // namespace ingot::apple
