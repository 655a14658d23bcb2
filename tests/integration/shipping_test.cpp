// Kernels that a program carries with it.

#include <gmock/gmock.h>

#include <ingot/ingot.hpp>

#include "programs/sizes.hpp"

namespace ingot::test {
namespace {

namespace fs = std::filesystem;

/// A copy of the fixture is run in one folder to ship, and in another, with no cache, to start.
class Shipping : public testing::Test {
 protected:
  Shipping() {
    fs::create_directory(scratch / "built");
    fs::copy(sibling("fixture_sizes"), scratch / "built/program");
  }

  Steps ship(const std::string& target, Strings steps, Strings settings = {}) {
    settings.insert(settings.end(), {"INGOT_SHIP=" + target, "CUDA_VISIBLE_DEVICES="});
    return run_in("built", std::move(steps), std::move(settings));
  }
  Steps start(Strings steps, Strings settings) {
    if (!fs::exists(scratch / "moved")) fs::rename(scratch / "built", scratch / "moved");
    return run_in("moved", std::move(steps), std::move(settings));
  }
  static Strings on_stand_in(const std::string& architecture) {
    return {"INGOT_DEVICE=cuda", "STAND_IN_GPUS=" + architecture, "UNCHECKED=1",
            "LD_LIBRARY_PATH=" + sibling("stand_in") + ":" + sibling("../lib")};
  }

  TemporaryFolder scratch;
  const Strings on_cpu{"INGOT_DEVICE=cpu"};

 private:
  Steps run_in(const std::string& folder, Strings steps, Strings settings) {
    steps.insert(steps.begin(), scratch / folder + "/program");
    // The copy no longer lies beside libingot. A later setting overrides this one.
    const char* others = std::getenv("LD_LIBRARY_PATH");
    settings.insert(settings.begin(), "LD_LIBRARY_PATH=" + sibling("../lib") + ":" +
                                          (others != nullptr ? others : ""));
    settings.insert(settings.end(), {"INGOT_DUMP", "INGOT_COMPILE", "INGOT_CACHE_SIZE=0"});
    return steps_of(steps, settings);
  }
};

TEST_F(Shipping, StartsWithoutCompilingAndServesOtherSizes) {
  const Steps shipped = ship("x86-64-v2", {"loop", "20"});
  ship("x86-64-v2", {"kernel_object", "20"});
  const Steps started = start({"loop", "20", "3"}, on_cpu);
  EXPECT_EQ(started.how, "ready background");
  EXPECT_EQ(started.hashes.at(0), shipped.hashes.at(0));
  EXPECT_EQ(start({"kernel_object", "20"}, on_cpu).how, "ready");
}

TEST_F(Shipping, IsUsedOnlyOnAProcessorThatHasTheLevel) {
  ship("x86-64-v4", {"loop", "20"});
  EXPECT_EQ(start({"loop", "20"}, on_cpu).how,
            __builtin_cpu_supports("x86-64-v4") ? "ready" : "waited");
}

TEST_F(Shipping, IgnoresDamagedEntriesAndThoseUnderAnotherName) {
  ship("x86-64", {"loop", "20"});
  fs::rename(scratch / "built/program.kernels", scratch / "kernels");
  const Strings settings{"INGOT_DEVICE=cpu", "INGOT_KERNELS=" + scratch / "kernels"};
  EXPECT_EQ(start({"loop", "20"}, settings).how, "ready");
  fs::rename(scratch / "kernels/x86-64", scratch / "kernels/x86-64-v2");
  EXPECT_EQ(start({"loop", "20"}, settings).how, "waited");
  fs::rename(scratch / "kernels/x86-64-v2", scratch / "kernels/x86-64");
  for (const std::string& file : files_in(scratch / "kernels"))
    fs::resize_file(file, fs::file_size(file) - 1);
  EXPECT_EQ(start({"loop", "20"}, settings).how, "waited");
}

// The CPU cannot run the product, which takes a matrix unit.
TEST_F(Shipping, ForAGpuNeedsNone) {
  ship("sm_86", {"expression", "20"});
  ship("sm_86", {"half_product", "72"}, {"UNCHECKED=1"});
  EXPECT_EQ(start({"expression", "20", "3"}, on_stand_in("86")).how, "ready background");
  EXPECT_THAT(start({"half_product", "72"}, on_stand_in("86")).how, testing::Ne("waited"));
  EXPECT_EQ(start({"expression", "20"}, on_stand_in("80")).how, "waited");
}

TEST_F(Shipping, ForThisGpuGivesItsOwnResults) {
  if (!device().is_gpu()) GTEST_SKIP() << "needs a GPU";
  const std::string ptx = compile({}, [] {}).code(Stage::native);
  const std::size_t name = ptx.find("sm_", ptx.find(".target"));
  const std::string target = ptx.substr(name, ptx.find_first_of("a,\n", name) - name);
  const Strings works[] = {{"expression", "20"}, {"half_product", "72"}};
  std::vector<Strings> expected;
  for (const Strings& work : works) {
    ship(target, work, {"UNCHECKED=1"});
    Strings command = work;
    command.insert(command.begin(), sibling("fixture_sizes"));
    expected.push_back(steps_of(command, {}).hashes);
  }
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Steps started = start(works[i], {});
    EXPECT_NE(started.how, "waited");
    EXPECT_EQ(started.hashes, expected[i]);
  }
}

TEST(ShipSetting, ThatNamesNoTargetOrNoFolderIsAnError) {
  const Strings command{sibling("fixture_sizes"), "loop", "1"};
  for (const std::string name : {"znver2", "sm_", "sm_90,sm_80", "../sm_90"}) {
    EXPECT_TRUE(fails(run(command, {"INGOT_SHIP=" + name}), {"INGOT_SHIP", name, "sm_90"}));
  }
  EXPECT_TRUE(fails(run(command, {"INGOT_SHIP=sm_61"}), {"sm_61", "sm_70 or newer"}));
  EXPECT_TRUE(fails(run(command, {"INGOT_SHIP=x86-64", "INGOT_KERNELS=" + command[0]}),
                    {"cannot ship", "INGOT_KERNELS"}));
}

}  // namespace
}  // namespace ingot::test
