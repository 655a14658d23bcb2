#include <cstdlib>
#include <string>

#include <ingot/detail/matrix/primitives.hpp>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

/// Whether the PTX for Hopper declares a parameter on 64 bytes, as a descriptor must lie.
template <bool copies>
bool aligns_its_arguments() {
  const auto kernel = [source = detail::PanelSource{}](View<const half> a) {
    void* panel = ingot_threadgroup_scratch(1024);
    if (copies && detail::matrix_unit() == detail::MatrixUnit::warpgroup) {
      ingot_copy_chunk(panel, a.data(), &source, 0, 0, 0, panel, false);
    }
  };
  const std::string ptx = compile({.target = CudaTarget{90}}, kernel).code(Stage::native);
  return ptx.find(".param .align 64 ") != std::string::npos;
}

TEST(CopyEngine, HasItsDescriptorsAligned) {
  if (std::getenv("INGOT_GPU_GENERATION") != nullptr) GTEST_SKIP() << "sm_90 imitates an older GPU";
  EXPECT_TRUE(aligns_its_arguments<true>());
  EXPECT_FALSE(aligns_its_arguments<false>());
}

}  // namespace
}  // namespace ingot::test
