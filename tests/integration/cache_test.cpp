#include <functional>

#include "support/outcome.hpp"

namespace ingot::test {
namespace {

namespace fs = std::filesystem;

void write_file(const std::string& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

class DiskCacheTest : public testing::Test {
 protected:
  /// Each variant of the kernel gives its number, or 0, plus the edition.
  [[nodiscard]] Process start(Strings variants, int edition = 1) const {
    variants.insert(variants.begin(), sibling("fixture_cached_" + std::to_string(edition)));
    return Process(variants, settings);
  }
  [[nodiscard]] Outcome finish(const Strings& variants, int edition = 1) const {
    return start(variants, edition).wait();
  }

  TemporaryFolder scratch;
  std::string cache = scratch / "cache";
  Strings settings{"INGOT_DUMP", "INGOT_CACHE_DIR=" + cache};
};

TEST_F(DiskCacheTest, HitsOnTheSecondRun) {
  EXPECT_TRUE(prints(finish({"10"}), "11:miss "));
  EXPECT_TRUE(prints(finish({"10"}), "11:hit "));
}

TEST_F(DiskCacheTest, MissesAfterACalleeInAnotherFileIsEdited) {
  EXPECT_TRUE(prints(finish({"10"}, 1), "11:miss "));
  EXPECT_TRUE(prints(finish({"10"}, 2), "12:miss "));
  EXPECT_TRUE(prints(finish({"10"}, 2), "12:hit "));
  EXPECT_TRUE(succeeds(finish({"10"}, 1), {"11:"}));
}

TEST_F(DiskCacheTest, MissesAfterAnOptionOrASpecializedValueChanges) {
  EXPECT_TRUE(prints(finish({"0"}), "1:miss "));
  const Strings others{"fastmath", "unchecked", "debug", "unoptimized", "5"};
  EXPECT_TRUE(prints(finish(others), "1:miss 1:miss 1:miss 1:miss 6:miss "));
  EXPECT_TRUE(prints(finish(others), "1:hit 1:hit 1:hit 1:hit 6:hit "));
}

TEST_F(DiskCacheTest, KeepsTargetsApart) {
  EXPECT_TRUE(prints(finish({"sm_80"}), "sm_80 "));
  EXPECT_TRUE(prints(finish({"sm_90", "sm_80"}), "sm_90 sm_80 "));
  EXPECT_TRUE(prints(finish({"10"}), "11:miss "));
}

TEST_F(DiskCacheTest, MissesAfterIngotIsUpgraded) {
  using namespace std::string_view_literals;
  constexpr std::string_view build_id_note = "\3\0\0\0GNU\0"sv;
  std::string library = read_file(sibling("../lib/libingot.so"));
  library.at(library.find(build_id_note) + build_id_note.size()) ^= 1;
  write_file(scratch / "libingot.so", library);

  EXPECT_TRUE(prints(finish({"10"}), "11:miss "));
  settings.push_back("LD_PRELOAD=" + scratch / "libingot.so");
  EXPECT_TRUE(prints(finish({"10"}), "11:miss "));
  EXPECT_TRUE(prints(finish({"10"}), "11:hit "));
}

TEST_F(DiskCacheTest, ServesEightProcessesThatStartTogether) {
  std::vector<Process> processes;
  processes.reserve(8);
  for (int i = 0; i < 8; ++i) processes.push_back(start({"10", "20", "30"}));
  for (const Process& process : processes) {
    EXPECT_TRUE(succeeds(process.wait(), {"11:", "21:", "31:"}));
  }
  EXPECT_TRUE(prints(finish({"10", "20", "30"}), "11:hit 21:hit 31:hit "));
  for (const fs::path file : files_in(cache)) EXPECT_EQ(file.extension(), ".kernel");
}

TEST_F(DiskCacheTest, TakesADamagedEntryAsAMissAndReplacesIt) {
  const std::vector<std::function<void(std::string&)>> damages{
      [](std::string& bytes) { bytes.clear(); },
      [](std::string& bytes) { bytes.resize(bytes.size() / 2); },
      [](std::string& bytes) { bytes.pop_back(); },
      [](std::string& bytes) { bytes[bytes.size() * 3 / 4] ^= 1; },
      [](std::string& bytes) { bytes += "more"; },
  };
  ASSERT_TRUE(prints(finish({"10"}), "11:miss "));
  for (const auto& damage : damages) {
    for (const std::string& file : files_in(cache)) {
      std::string bytes = read_file(file);
      damage(bytes);
      write_file(file, bytes);
    }
    EXPECT_TRUE(prints(finish({"10"}), "11:miss "));
    EXPECT_TRUE(prints(finish({"10"}), "11:hit "));
  }
}

TEST_F(DiskCacheTest, IsStillReadWhenItIsReadOnly) {
  ASSERT_TRUE(prints(finish({"10"}), "11:miss "));
  fs::permissions(cache, fs::perms::owner_read | fs::perms::owner_exec);
  EXPECT_TRUE(prints(finish({"10", "20"}), "11:hit 21:miss "));
  fs::permissions(cache, fs::perms::owner_all);
}

// Permissions do not stop root, but this does.
TEST_F(DiskCacheTest, IsDoneWithoutWhenItsFolderCannotBeMade) {
  write_file(cache, "a file");
  EXPECT_TRUE(prints(finish({"10"}), "11:miss "));
  EXPECT_TRUE(prints(finish({"10"}), "11:miss "));
  EXPECT_EQ(read_file(cache), "a file");
}

TEST_F(DiskCacheTest, StaysWithinItsSizeAndKeepsTheNewest) {
  const auto bytes_held = [&] {
    std::size_t bytes = 0;
    for (const std::string& file : files_in(cache)) bytes += fs::file_size(file);
    return bytes;
  };
  ASSERT_TRUE(prints(finish({"0"}), "1:miss "));
  const std::size_t limit = 5 * bytes_held();
  settings.push_back("INGOT_CACHE_SIZE=" + std::to_string(limit));
  Strings numbers;
  for (int i = 1; i <= 20; ++i) numbers.push_back(std::to_string(i));
  ASSERT_TRUE(succeeds(finish(numbers)));
  EXPECT_LE(bytes_held(), limit);
  EXPECT_TRUE(prints(finish({"20", "1"}), "21:hit 2:miss "));
}

TEST_F(DiskCacheTest, LiesUnderXdgCacheHomeByDefault) {
  settings = {"INGOT_DUMP", "INGOT_CACHE_DIR", "XDG_CACHE_HOME=" + scratch.path()};
  ASSERT_TRUE(prints(finish({"10"}), "11:miss "));
  EXPECT_FALSE(files_in(scratch / "ingot").empty());
}

TEST_F(DiskCacheTest, IsClearedByTheToolWhichLeavesOtherFiles) {
  ASSERT_TRUE(prints(finish({"10"}), "11:miss "));
  write_file(cache + "/notes.txt", "mine");
  const std::string entries = std::to_string(files_in(cache).size() - 1);
  EXPECT_TRUE(
      succeeds(run({sibling("ingot"), "cache"}, settings), {cache, " " + entries + ", in"}));
  EXPECT_TRUE(succeeds(run({sibling("ingot"), "cache", "clear"}, settings), {" 0, in"}));
  EXPECT_EQ(files_in(cache), Strings{cache + "/notes.txt"});
  EXPECT_TRUE(prints(finish({"10"}), "11:miss "));
}

}  // namespace
}  // namespace ingot::test
