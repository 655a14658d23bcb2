// Variants that are compiled while another serves.

#include <gmock/gmock.h>

#include "programs/sizes.hpp"

namespace ingot::test {
namespace {

class Background : public testing::Test {
 protected:
  [[nodiscard]] Steps run_sizes(Strings steps, const std::string& mode = "background") const {
    steps.insert(steps.begin(), {"timeout", "120", sibling("fixture_sizes")});
    return steps_of(steps, {"INGOT_DUMP", "INGOT_COMPILE=" + mode,
                            "INGOT_CACHE_DIR=" + cache.path(), "INGOT_CACHE_SIZE=" + cache_size});
  }

  TemporaryFolder cache;
  std::string cache_size = "64M";
};

// The first run does not wait for the last sizes' variants, but its exit does.
TEST_F(Background, ServesNewSizesWithTheSameBitsAndLeavesNothingForTheSecondRun) {
  for (const char* work : {"expression", "loop"}) {
    const Strings steps{work, "20", "finish", "3", "6", "200"};
    const Steps first = run_sizes(steps);
    EXPECT_EQ(first.how, "waited background background background") << work;
    const Steps second = run_sizes(steps, "wait");
    EXPECT_EQ(second.how, "ready ready ready ready") << work;
    EXPECT_EQ(second.hashes, first.hashes) << work;
  }
}

// A GPU's plain schedule stands in for the others. With `general` it always does. On Hopper, a
// product below 64 x 64 is another kernel, whose first launch waits.
TEST_F(Background, ServesNewSizesOfAProductWithTheSameBits) {
  for (const char* work : {"float_product", "half_product"}) {
    const Strings steps{work, "72", "finish", "64", "1000"};
    const Steps first = run_sizes(steps);
    EXPECT_THAT(first.how, testing::MatchesRegex("waited( background| ready)+")) << work;
    EXPECT_EQ(run_sizes(steps, "wait").hashes, first.hashes) << work;
    EXPECT_EQ(run_sizes(steps, "general").hashes, first.hashes) << work;
  }
}

// The CPU has two forms of `sin`, whose last bits differ.
TEST_F(Background, CallsTheSameFormOfAFunctionInEveryVariant) {
  for (const char* work : {"chosen_sine", "group_sine"})
    EXPECT_EQ(run_sizes({work, "33"}, "general").hashes, run_sizes({work, "33"}, "wait").hashes)
        << work;
}

TEST_F(Background, HandsItsVariantsOverWithNoDiskCache) {
  cache_size = "0";
  EXPECT_EQ(run_sizes({"loop", "20", "finish", "3", "finish", "3"}).how, "waited background ready");
}

TEST_F(Background, IsNotUsedWhereTheBitsCouldDiffer) {
  for (const char* work : {"fastmath", "constant_product"}) {
    EXPECT_EQ(run_sizes({work, "20", "finish", "3"}).how, "waited waited") << work;
  }
}

TEST_F(Background, IsNotUsedForWhatIsRecordedOrWhenTurnedOff) {
  EXPECT_EQ(run_sizes({"recorded", "20", "finish", "3"}).how, "waited waited");
  EXPECT_EQ(run_sizes({"loop", "20", "finish"}).how, "waited");
  EXPECT_EQ(run_sizes({"loop", "3"}, "wait").how, "waited");
  EXPECT_EQ(run_sizes({"loop", "4"}).how, "background");
}

TEST_F(Background, ServesSeveralThreadsAndOutlivesAForkedChild) {
  const Steps steps = run_sizes({"threads", "20", "fork", "finish", "30", "fork"});
  EXPECT_THAT(steps.how, testing::EndsWith(" background"));
  EXPECT_EQ(run_sizes({"threads", "20", "30"}, "wait").hashes, steps.hashes);
}

TEST_F(Background, GoesOnAfterItsLibraryIsUnloaded) {
  Strings command{"timeout", "120", sibling("fixture_module_host")};
  for (const char* edition : {"1", "2", "1", "2"})
    command.push_back(sibling("../lib/libfixture_module_" + std::string(edition) + ".so"));
  EXPECT_TRUE(
      prints(run(command, {"INGOT_DUMP", "INGOT_COMPILE", "INGOT_CACHE_SIZE=0"}), "41 42 41 42 "));
}

TEST_F(Background, LeavesNoLeakForTheSanitizerAtExit) {
  EXPECT_TRUE(prints(
      run({sibling("fixture_flags_asan"), ""}, {"ASAN_OPTIONS=protect_shadow_gap=0", "INGOT_DUMP",
                                                "INGOT_COMPILE", "INGOT_CACHE_SIZE=0"}),
      ""));
}

TEST(CompileSetting, ThatIsUnknownIsAnError) {
  EXPECT_TRUE(fails(run({sibling("fixture_sizes"), "loop", "1"}, {"INGOT_COMPILE=later"}),
                    {"INGOT_COMPILE", "later", "'wait'"}));
}

}  // namespace
}  // namespace ingot::test
