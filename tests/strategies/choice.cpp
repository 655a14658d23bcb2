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

  [[nodiscard]] std::string explain(auto body) const {
    return capture_code([&] { parallel_for(out.size(), body); }).at(0).explanation;
  }

  Array<int> starts = zeros<int>(20001);
  Array<float> values = zeros<float>(20000 * 8);
  Array<float> out = zeros<float>(20000);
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
    for (Index row = 0; row < values.size() / out.size(); ++row)
      total += values[(row * out.size()) + column];
    out[column] = total;
  });
  EXPECT_THAT(text, HasSubstr("Vectorised"));
  EXPECT_THAT(text, testing::Not(HasSubstr("gather")));
}

TEST_F(Choice, ANeighbourThatIsChosenByPositionNeedsNoGather) {
  const std::string text = explain(
      [values = values, out = out](Index i) { out[i] = values[i == 0 ? out.size() - 1 : i - 1]; });
  EXPECT_THAT(text, HasSubstr("Vectorised"));
  EXPECT_THAT(text, testing::Not(HasSubstr("gather")));
}

TEST_F(Choice, DivisionsByDataRunAsLanes) {
  const std::string text =
      explain([starts = starts](Index i) { starts[i] = 1000003 % (starts[i] + 1); });
  EXPECT_THAT(text, HasSubstr("Vectorised"));
}

TEST_F(Choice, SearchesRunAsLanes) {
  const std::string text = explain([values = values, out = out](Index i) {
    Index low = 0;
    for (Index high = values.size(); high - low > 1;) {
      const Index middle = (low + high) / 2;
      const bool below = out[i] < values[middle];
      high = below ? middle : high;
      low = below ? low : middle;
    }
    out[i] = static_cast<float>(low);
  });
  EXPECT_THAT(text, HasSubstr("Vectorised"));
}

TEST_F(Choice, AFewLongThreadsGetACoreEach) {
  if (device().limits().cores == 1) GTEST_SKIP() << "there is one core";
  const auto body = [values = values, out = out](Index part) {
    for (Index k = 0; k < values.size(); k += 2) out[part] += values[k + part];
  };
  EXPECT_THAT(capture_code([&] { parallel_for(2, body); }).at(0).explanation,
              HasSubstr("too small to give each core a vector"));
}

}  // namespace
}  // namespace ingot::test
