#include "fake/device/backend.hpp"

#include <ingot/core/errors.hpp>

#include "base/settings.hpp"
#include "fake/device/memory.hpp"
#include "fake/device/stream.hpp"

namespace ingot::fake {
namespace {

runtime::Backend& host() { return runtime::Backend::of(Device()); }

class FakeBackend final : public runtime::Backend {
 public:
  explicit FakeBackend(std::size_t bytes)
      : Backend("Fake GPU", {.orders_by_events = true, .has_own_memory = true}), memory_(bytes) {
    limits_.interleaves_groups = true;
  }

  [[nodiscard]] const Limits& limits() const override { return limits_; }
  std::string obstacle(runtime::Probe /*probe*/) override { return lost() ? "is lost" : ""; }

  runtime::Capacity capacity(Storage storage) override {
    return storage == Storage::shared ? host().capacity(storage) : memory_.capacity();
  }

  void* allocate(std::size_t bytes, Storage storage) override {
    return storage == Storage::shared ? host().allocate(bytes, storage) : memory_.allocate(bytes);
  }

  void free(void* memory, std::size_t bytes, Storage storage) noexcept override {
    await_all_streams();
    if (storage == Storage::shared) {
      host().free(memory, bytes, storage);
    } else {
      memory_.free(memory, bytes);
    }
  }

  void map(const void* memory, std::size_t bytes, Storage storage) override {
    if (storage == Storage::shared || bytes == 0 || memory_.has(memory)) return;
    throw Error("cannot wrap these bytes for " + id() + ": they are not that device's memory");
  }

  std::unique_ptr<runtime::Stream> make_stream() override {
    std::unique_ptr<runtime::Stream> stream = fake::make_stream(*this, memory_);
    const std::scoped_lock lock(mutex_);
    streams_.push_back(stream.get());
    return stream;
  }

  void await_all_streams() override {
    std::unique_lock lock(mutex_);
    const std::vector<runtime::Stream*> streams = streams_;
    lock.unlock();
    for (runtime::Stream* stream : streams) stream->finish();
  }

  std::shared_ptr<const runtime::Executable> load(
      const abi::Binary& binary, std::uint32_t id,
      std::shared_ptr<const abi::KernelInfo> info) override {
    return host().load(binary, id, std::move(info));
  }

 private:
  Limits limits_ = host().limits();
  Memory memory_;
  std::mutex mutex_;
  std::vector<runtime::Stream*> streams_;
};

}  // namespace

runtime::Discovery discover() {
  runtime::Discovery found;
  if (!device_setting().starts_with("fake")) return found;
  for (const std::size_t mebibytes : {2048, 64, 64}) {
    found.devices.push_back(std::make_unique<FakeBackend>(mebibytes << 20U));
  }
  return found;
}

bool is_fake(Device device) {
  return dynamic_cast<FakeBackend*>(&runtime::Backend::of(device)) != nullptr;
}

}  // namespace ingot::fake
