#include "runtime/memory/stacks.hpp"

#include <algorithm>
#include <bit>

#include <ingot/core/errors.hpp>

#include "base/text.hpp"
#include "runtime/device/backend.hpp"
#include "runtime/queue/queue_state.hpp"

namespace ingot::runtime {
namespace {

constexpr std::size_t most_stacks = 16384;
constexpr std::size_t share_of_memory = 16;
/// Keeps the same frame of neighbouring stacks out of one set of the cache.
constexpr std::size_t padding = 128;
static_assert(padding % abi::stack_alignment == 0 && Pool::alignment % abi::stack_alignment == 0);

}  // namespace

LaunchMemory<abi::Stacks> take_stacks(QueueState& queue, const abi::KernelInfo& kernel,
                                      Index threads) {
  Backend& backend = queue.backend();
  const std::size_t stride = (std::size_t{kernel.stack_kib} << 10U) + padding;
  const std::size_t fitting = backend.pool().most_bytes() / share_of_memory / stride;
  const std::size_t wanted = std::min(static_cast<std::size_t>(threads), most_stacks);
  for (std::size_t count = std::min(std::bit_ceil(wanted), std::bit_floor(fitting | 1U));;
       count /= 2) {
    try {
      const std::size_t locks = round_up(count * sizeof(std::uint32_t), Pool::alignment);
      detail::Owner owner = take_for_launch(queue, locks + (count * stride), Purpose::stacks);
      std::byte* data = static_cast<Allocation*>(owner.get())->data;
      return {std::move(owner),
              {reinterpret_cast<std::uint32_t*>(data), data + locks,
               static_cast<std::uint32_t>(stride), static_cast<std::uint32_t>(count - 1)},
              locks};
    } catch (const OutOfMemory& cause) {
      if (count > 1) continue;
      throw OutOfMemory("cannot launch kernel '" + kernel.name + "': its recursion's stack takes " +
                            describe_bytes(stride) + ", and " + describe(backend.device()) +
                            " has " + describe_bytes(cause.available()) +
                            " free. Drop some arrays.",
                        cause.requested(), cause.available());
    }
  }
}

}  // namespace ingot::runtime
