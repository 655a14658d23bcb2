#include <gmock/gmock.h>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(MetalOrders, ALoadAndAStoreEachUseTheirPartOfAcqRel) {
  const Library library = Library::from_metal(R"(
    #include <metal_stdlib>
    using namespace metal;
    kernel void move(device atomic_int* cells) {
      const int value = atomic_load_explicit(cells, memory_order_acq_rel);
      atomic_store_explicit(cells + 1, value, memory_order_acq_rel);
    })");
  const auto cells = to_device({3, 0});
  const auto kernels = capture_code([&] { call(library.function("move"), {}, cells); });
  EXPECT_EQ(cells.to_vector()[1], 3);
  ASSERT_EQ(kernels.size(), 1);
  EXPECT_THAT(kernels[0].code(Stage::specialized),
              AllOf(HasSubstr("acquire"), HasSubstr("release")));
}

}  // namespace
}  // namespace ingot::test
