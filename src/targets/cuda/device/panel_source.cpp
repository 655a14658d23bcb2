// A `PanelSource` is a tensor map, whose box is one chunk of every line of a panel.

#include <array>
#include <bit>

#include <ingot/detail/matrix/plan.hpp>

#include "targets/cuda/device/backend.hpp"
#include "targets/cuda/device/context.hpp"
#include "targets/cuda/device/rehearsal.hpp"

namespace ingot::panels {

PanelSource describe_source(const void* data, Index length, Index lines, Index pitch,
                            Index matrices, Index matrix_pitch, const PanelShape& panel,
                            Device device) {
  const int unsigned_type = panel.element_bytes / 2;  // 1, 2 and 4 have 16, 32 and 64 bits.
  constexpr int fetch_128_bytes = 2;
  const auto count = [](Index number) { return static_cast<std::uint64_t>(number); };
  // The stride along an extent of 1 is never used, but is checked.
  const auto bytes = [&](Index extent, Index stride) {
    return count(extent == 1 ? 16 : stride * panel.element_bytes);
  };
  const std::array extents{count(length), count(lines), count(matrices)};
  const std::array strides{bytes(lines, pitch), bytes(matrices, matrix_pitch)};
  const std::array box{static_cast<unsigned>(panel.pitch() / panel.element_bytes),
                       static_cast<unsigned>(panel.lines()), 1U};
  constexpr std::array steps{1U, 1U, 1U};
  const int swizzle = std::countr_zero(static_cast<unsigned>(panel.pitch())) - 4;

  if (cuda::is_rehearsal(device)) return {};
  cuda::Context& context = *cuda::context_of(device);
  const cuda::Context::Scope scope(context);
  PanelSource source{};
  context.check(cuda::driver().encode_tensor_map(&source, unsigned_type, 3, data, extents.data(),
                                                 strides.data(), box.data(), steps.data(), 0,
                                                 swizzle, fetch_128_bytes, 0),
                "describe an array of matmul");
  return source;
}

}  // namespace ingot::panels
