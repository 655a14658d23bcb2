#include "support/outcome.hpp"

namespace ingot::test {
namespace {

/// An exit can race with the other threads, so each scene plays several times. A hang is a failure.
void expect_clean_exit(const std::string& scene) {
  for (int take = 0; take < 3; ++take) {
    const TemporaryFolder cold;
    ASSERT_TRUE(prints(run({"timeout", "60", sibling("fixture_lifetime")},
                           {"SCENE=" + scene, "INGOT_CACHE_DIR=" + cold.path(), "INGOT_DUMP"}),
                       ""));
  }
}

TEST(Lifetime, GlobalConstructorLaunches) { expect_clean_exit("constructor"); }
TEST(Lifetime, GlobalDestructorLaunches) { expect_clean_exit("destructor"); }
TEST(Lifetime, StaticsHoldArraysAndQueuesUntilExit) { expect_clean_exit("static arrays"); }
TEST(Lifetime, MainReturnsWhileAThreadLaunches) { expect_clean_exit("launching thread"); }
TEST(Lifetime, MainReturnsWhileAThreadWaits) { expect_clean_exit("waiting thread"); }
TEST(Lifetime, MainReturnsWhileAThreadCompiles) { expect_clean_exit("compiling thread"); }
TEST(Lifetime, MainReturnsWithWorkQueued) { expect_clean_exit("queued work"); }
TEST(Lifetime, AnotherThreadCallsExit) { expect_clean_exit("exit from a thread"); }

TEST(DeviceSetting, ThatNamesNoDeviceIsAnErrorThatListsTheRealOnes) {
  for (const std::string name : {"gpu", "CUDA", "cuda:99", "cuda:-1", "cuda:", "cuda:0x", "%s%n"}) {
    const Outcome outcome = run({sibling("fixture_lifetime")}, {"INGOT_DEVICE=" + name});
    EXPECT_TRUE(fails(outcome, {"INGOT_DEVICE", name, "cpu"}));
    EXPECT_EQ(outcome.status, EXIT_FAILURE);
  }
}

TEST(DeviceSetting, OfAHiddenGpuIsAnErrorThoughNoSettingFallsBack) {
  const Strings program{sibling("fixture_lifetime")};
  EXPECT_TRUE(fails(run(program, {"INGOT_DEVICE=cuda", "CUDA_VISIBLE_DEVICES="}), {"cuda", "cpu"}));
  EXPECT_TRUE(prints(run(program, {"INGOT_DEVICE", "CUDA_VISIBLE_DEVICES="}), ""));
}

}  // namespace
}  // namespace ingot::test
