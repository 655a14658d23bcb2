#include <cstdlib>

#include <gmock/gmock.h>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

using testing::HasSubstr;

class Choice : public testing::Test {
 protected:
  void SetUp() override {
    if (device().is_gpu() || std::getenv("INGOT_CPU_LANES") != nullptr ||
        std::getenv("INGOT_CPU_PATH") != nullptr) {
      GTEST_SKIP() << "the CPU's cost model is not choosing";
    }
  }

  static std::string explain(auto body) {
    return capture_code([&] { parallel_for(64, body); }).at(0).explanation;
  }

  Array<int> starts = zeros<int>(65);
  Array<float> values = zeros<float>(64 * 64);
  Array<float> out = zeros<float>(64);
};

TEST_F(Choice, SparseRowsRunAThreadAtATime) {
  const std::string text = explain([starts = starts, values = values, out = out](Index row) {
    float total = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k) total += values[starts[k]];
    out[row] = total;
  });
  EXPECT_THAT(text, HasSubstr("Not vectorised, because neighbouring threads"));
  EXPECT_THAT(text, HasSubstr("cycles"));
}

TEST_F(Choice, ColumnsRunAsLanes) {
  const std::string text = explain([values = values, out = out](Index column) {
    float total = 0;
    for (Index row = 0; row < out.size(); ++row) total += values[(row * out.size()) + column];
    out[column] = total;
  });
  EXPECT_THAT(text, HasSubstr("Vectorised"));
  EXPECT_THAT(text, testing::Not(HasSubstr("gather")));
}

}  // namespace
}  // namespace ingot::test
