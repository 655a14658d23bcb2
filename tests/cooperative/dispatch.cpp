#include <array>
#include <cstdint>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

TEST(Dispatch, GivesTheSizesThatTheLaunchAskedFor) {
  using Sizes = std::array<std::uint32_t, 10>;
  const Array<Sizes> out(2);
  launch({.groups = 2, .threads = {5, 3, 7}}, [=] {
    if (thread_index_in_threadgroup() != 104) return;
    const uint3 wide = dispatch_threads_per_threadgroup();
    const ushort3 narrow = dispatch_threads_per_threadgroup_i16();
    out[threadgroup_position_in_grid().x] = {wide.x,
                                             wide.y,
                                             wide.z,
                                             dispatch_simdgroups_per_threadgroup(),
                                             dispatch_quadgroups_per_threadgroup(),
                                             narrow.x,
                                             narrow.y,
                                             narrow.z,
                                             dispatch_simdgroups_per_threadgroup_i16(),
                                             dispatch_quadgroups_per_threadgroup_i16()};
  });
  EXPECT_EQ(out.to_vector(), std::vector(2, Sizes{5, 3, 7, 4, 27, 5, 3, 7, 4, 27}));
}

}  // namespace
}  // namespace ingot::test
