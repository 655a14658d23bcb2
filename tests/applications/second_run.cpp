#include <algorithm>

#include "support/outcome.hpp"

namespace ingot::test {
namespace {

// The heap's stray bytes differ between the runs, and so do the stack's, with its addresses.
TEST(Applications, CompileNothingOnTheirSecondRun) {
  const TemporaryFolder cache;
  const auto entries_after = [&](const std::string& noise) {
    EXPECT_TRUE(succeeds(run({sibling("example_poisson"), "40"},
                             {"INGOT_DUMP", "INGOT_COMPILE", "INGOT_CACHE_DIR=" + cache.path(),
                              "MALLOC_PERTURB_=" + noise})));
    Strings entries = files_in(cache.path());
    std::ranges::sort(entries);
    return entries;
  };
  const Strings first = entries_after("1");
  EXPECT_FALSE(first.empty());
  EXPECT_EQ(entries_after("90"), first);
}

}  // namespace
}  // namespace ingot::test
