#include "support/outcome.hpp"

namespace ingot::test {
namespace {

const std::string tracer = "example_path_tracer";

TEST(Applications, PrintTheirUsage) {
  for (const char* name :
       {"example_cavity", "example_mandelbrot", "example_path_tracer", "example_poisson"}) {
    EXPECT_TRUE(succeeds(run({sibling(name), "--help"}), {"usage: ", name}));
    EXPECT_TRUE(fails(run({sibling(name), "1", "2", "3", "4"}), {"too many", "usage: "}));
  }
  EXPECT_TRUE(succeeds(run({sibling("example_cavity"), "62", "100", "-h"}), {"usage: "}));
}

TEST(Applications, NameABadNumber) {
  EXPECT_TRUE(fails(run({sibling("example_cavity"), "62", "5000"}), {"100 or 1000"}));
  EXPECT_TRUE(fails(run({sibling("example_poisson"), "1"}), {"'1'", "from 8"}));
  EXPECT_TRUE(fails(run({sibling(tracer), "wide"}), {"'wide'", "whole number"}));
}

TEST(Applications, ACoarseCavityFailsItsCheck) {
  const TemporaryFolder folder;
  EXPECT_TRUE(
      fails(run({sibling("example_cavity"), "32", "1000", folder / "a.png"}), {"128 cells"}));
}

TEST(Applications, RefuseAPathBeforeTheyStart) {
  const TemporaryFolder folder;
  for (const std::string& path : {folder / "no/a.png", folder.path(), std::string()}) {
    EXPECT_TRUE(fails(run({sibling(tracer), "4096", "1000000", path}), {"cannot write '" + path}));
  }
}

TEST(Applications, AFailedWriteKeepsTheOldPicture) {
  const TemporaryFolder folder;
  const std::string path = folder / "kept.png";
  ASSERT_TRUE(succeeds(run({sibling(tracer), "200", "1", path})));
  const std::string old = read_file(path);
  const std::string small_files = "trap '' XFSZ; ulimit -f 4; exec \"$@\"";
  EXPECT_TRUE(
      fails(run({"sh", "-c", small_files, "sh", sibling(tracer), "200", "2", path}, {"INGOT_DUMP"}),
            {"kept.png", "too large"}));
  EXPECT_EQ(read_file(path), old);
  EXPECT_EQ(files_in(folder.path()), Strings{path});
}

TEST(Applications, APictureKeepsItsLinkAndItsPermissions) {
  namespace fs = std::filesystem;
  const TemporaryFolder folder;
  fs::create_symlink("real.png", folder / "link.png");
  ASSERT_TRUE(succeeds(run({sibling(tracer), "200", "1", folder / "link.png"})));
  EXPECT_EQ(read_file(folder / "real.png").substr(1, 3), "PNG");
  fs::permissions(folder / "real.png", fs::perms::owner_all);
  ASSERT_TRUE(succeeds(run({sibling(tracer), "200", "1", folder / "link.png"})));
  EXPECT_TRUE(fs::is_symlink(folder / "link.png"));
  EXPECT_EQ(fs::status(folder / "real.png").permissions(), fs::perms::owner_all);
}

TEST(Applications, AFailedRunLeavesNoPicture) {
  const TemporaryFolder folder;
  EXPECT_TRUE(fails(run({sibling("example_cavity"), "4096", "1000", folder / "a.png"},
                        {"INGOT_MEMORY_LIMIT=100M"}),
                    {"INGOT_MEMORY_LIMIT"}));
  EXPECT_EQ(files_in(folder.path()), Strings{});
}

}  // namespace
}  // namespace ingot::test
