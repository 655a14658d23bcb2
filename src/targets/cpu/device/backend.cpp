#include "targets/cpu/device/backend.hpp"

#include <sys/mman.h>
#include <atomic>
#include <cstdlib>

#include "base/round_up.hpp"
#include "targets/cpu/device/kernel.hpp"
#include "targets/cpu/device/stream.hpp"

namespace ingot::cpu {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20U;
constexpr std::size_t page = 4096;
/// From this size on, a request is checked against free memory: the system would promise more than
/// it has, and kill the process when a kernel came to touch it.
constexpr std::size_t checked_bytes = std::size_t{32} << 20U;

/// A block that needs this much of a huge page gets all of it, for fewer misses in the TLB.
constexpr std::size_t large_bytes = huge_page / 4 * 3;

std::size_t mapped_length(std::size_t bytes) {
  return round_up(bytes, bytes % huge_page < large_bytes ? page : huge_page);
}

/// Large blocks start on huge pages, at differing offsets so that the same index of several arrays
/// does not fall in one set of the cache.
void* map_large(std::size_t bytes) {
  static std::atomic<std::size_t> blocks = 0;
  const std::size_t offset = blocks++ % 16 * (page + runtime::Pool::alignment);
  const std::size_t length = mapped_length(offset + bytes);
  void* mapped =
      mmap(nullptr, length + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const auto address = reinterpret_cast<std::uintptr_t>(mapped);
  const std::size_t lead = round_up(address, huge_page) - address;
  std::byte* start = static_cast<std::byte*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(start + length, huge_page - lead);
  madvise(start, length, MADV_HUGEPAGE);
  return start + offset;
}

void unmap_large(void* memory, std::size_t bytes) {
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(memory) % huge_page;
  munmap(static_cast<std::byte*>(memory) - offset, mapped_length(offset + bytes));
}

class CpuBackend final : public runtime::Backend {
 public:
  CpuBackend() : Backend(runtime::host_name(), {}) {}

  /// Those of a current GPU, so that what runs here runs there.
  [[nodiscard]] const Limits& limits() const override {
    static const Limits limits{.max_threads = abi::most_threads,
                               .max_group_size = {1024, 1024, 64},
                               .max_groups = {INT32_MAX, 65535, 65535},
                               .threadgroup_memory = abi::cpu_threadgroup_bytes,
                               .cores = runtime::host_cores()};
    return limits;
  }

  runtime::Capacity capacity(Storage /*storage*/) override { return runtime::host_memory(); }

  void* allocate(std::size_t bytes, Storage /*storage*/) override {
    if (bytes < large_bytes) return std::aligned_alloc(runtime::Pool::alignment, bytes);
    if (bytes >= checked_bytes && bytes > runtime::host_memory().free) return nullptr;
    return map_large(bytes);
  }

  void free(void* memory, std::size_t bytes, Storage /*storage*/) noexcept override {
    if (bytes < large_bytes) {
      std::free(memory);
    } else {
      unmap_large(memory, bytes);
    }
  }

  std::unique_ptr<runtime::Stream> make_stream() override { return cpu::make_stream(); }

  std::shared_ptr<const runtime::Executable> load(
      const abi::Binary& binary, std::uint32_t id,
      std::shared_ptr<const abi::KernelInfo> info) override {
    return std::make_shared<Kernel>(binary, id, std::move(info));
  }
};

}  // namespace

runtime::Discovery discover() {
  runtime::Discovery found;
  found.devices.push_back(std::make_unique<CpuBackend>());
  return found;
}

}  // namespace ingot::cpu
