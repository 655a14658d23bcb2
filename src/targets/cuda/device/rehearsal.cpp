#include "targets/cuda/device/rehearsal.hpp"

#include "targets/cuda/codegen/generation.hpp"

namespace ingot::cuda {
namespace {

/// Of the best-known card of each generation: V100, T4, A100, RTX 3090 and 4090, H100, B200 and RTX
/// 5090.
Index multiprocessors_of(int architecture) {
  constexpr std::pair<int, Index> cards[] = {{120, 170}, {100, 148}, {90, 132}, {89, 128},
                                             {86, 82},   {80, 108},  {75, 40}};
  for (const auto& [generation, count] : cards) {
    if (architecture >= generation) return count;
  }
  return 80;
}

class Rehearsal final : public runtime::Backend {
 public:
  explicit Rehearsal(int architecture)
      : Backend("The CPU in place of sm_" + std::to_string(architecture), {}) {
    limits_.threadgroup_memory = threadgroup_bytes_of(architecture);
    limits_.interleaves_groups = true;
    limits_.cores = multiprocessors_of(architecture);
  }

  [[nodiscard]] const Limits& limits() const override { return limits_; }
  runtime::Capacity capacity(Storage storage) override { return host_.capacity(storage); }
  void* allocate(std::size_t bytes, Storage storage) override {
    return host_.allocate(bytes, storage);
  }
  void free(void* memory, std::size_t bytes, Storage storage) noexcept override {
    host_.free(memory, bytes, storage);
  }
  std::unique_ptr<runtime::Stream> make_stream() override { return host_.make_stream(); }
  std::shared_ptr<const runtime::Executable> load(
      const abi::Binary& binary, std::uint32_t id,
      std::shared_ptr<const abi::KernelInfo> info) override {
    return host_.load(binary, id, std::move(info));
  }

 private:
  Backend& host_ = of(Device());
  Limits limits_ = host_.limits();
};

}  // namespace

std::unique_ptr<runtime::Backend> make_rehearsal(int architecture) {
  return std::make_unique<Rehearsal>(architecture);
}

bool is_rehearsal(Device device) {
  return dynamic_cast<Rehearsal*>(&runtime::Backend::of(device)) != nullptr;
}

}  // namespace ingot::cuda
