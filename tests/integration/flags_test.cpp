#include "support/outcome.hpp"

namespace ingot::test {
namespace {

/// Profiles go to `folder`.
Outcome run_built_with(const std::string& flags, const std::string& misuse = "",
                       const TemporaryFolder& folder = {}) {
  // NVIDIA's driver maps memory where AddressSanitizer would otherwise forbid it.
  return run({sibling("fixture_flags_" + flags), misuse},
             {"ASAN_OPTIONS=protect_shadow_gap=0", "GCOV_PREFIX=" + folder.path(),
              "LLVM_PROFILE_FILE=" + folder / "run.profraw"});
}

class FlagSet : public testing::TestWithParam<const char*> {};

TEST_P(FlagSet, GivesTheSameResultsAndErrors) {
  EXPECT_TRUE(prints(run_built_with(GetParam()), ""));
}

INSTANTIATE_TEST_SUITE_P(All, FlagSet,
                         testing::Values("assertions", "optimized", "debug", "fast_math",
                                         "no_errno", "hardened", "ubsan", "asan", "gcov", "profile",
                                         "march", "full_lto", "thin_lto"),
                         [](const auto& set) { return set.param; });

TEST(HostCode, KeepsItsStackProtector) {
  EXPECT_TRUE(fails(run_built_with("hardened", "overrun"), {"stack smashing detected"}));
}

TEST(HostCode, KeepsUndefinedBehaviorSanitizer) {
  EXPECT_TRUE(succeeds(run_built_with("ubsan", "overflow"), {"signed integer overflow"}));
}

TEST(HostCode, KeepsAddressSanitizer) {
  EXPECT_TRUE(fails(run_built_with("asan", "overrun"), {"stack-buffer-overflow"}));
}

TEST(HostCode, KeepsItsCoverageCounters) {
  const TemporaryFolder folder;
  ASSERT_TRUE(succeeds(run_built_with("gcov", "", folder)));
  EXPECT_EQ(files_in(folder.path()).size(), 2U) << "one .gcda for each source file";
  ASSERT_TRUE(succeeds(run_built_with("profile", "", folder)));
  EXPECT_GT(std::filesystem::file_size(folder / "run.profraw"), 0U);
}

}  // namespace
}  // namespace ingot::test
