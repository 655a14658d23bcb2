#include "paths.hpp"

namespace ingot::test {
namespace {

namespace fs = std::filesystem;

/// Ingot is installed once, and then moved to an awkward name.
const std::string& prefix() {
  static const TemporaryFolder folder;
  static const std::string moved = [] {
    EXPECT_TRUE(succeeds(run({CMAKE, "--install", BUILD_DIR, "--prefix", folder / "first"})));
    fs::rename(folder / "first", folder / "moved here");
    return folder / "moved here";
  }();
  return moved;
}

Outcome configure(const TemporaryFolder& build, const std::string& compiler,
                  const std::string& option = "-DBUILD_SHARED_LIBS=OFF") {
  return run({CMAKE, "-S", consumer, "-B", build.path(), "-G", GENERATOR, option,
              "-DCMAKE_PREFIX_PATH=" + prefix(), "-DCMAKE_CXX_COMPILER=" + compiler});
}

TEST(Installed, PackageBuildsStaticAndSharedLibraries) {
  for (const char* option : {"-DBUILD_SHARED_LIBS=OFF", "-DBUILD_SHARED_LIBS=ON"}) {
    const TemporaryFolder build;
    ASSERT_TRUE(succeeds(configure(build, CLANG, option)));
    const Outcome built = run({CMAKE, "--build", build.path(), "--verbose"});
    ASSERT_TRUE(succeeds(built, {prefix() + "/" LIB_DIR "/libingot_plugin.so"}));
    EXPECT_FALSE(mentions(built, {BUILD_DIR "/lib"}));
    EXPECT_TRUE(prints(run({build / "app"}), consumer_output));
  }
}

TEST(Installed, PackageRefusesAnotherClang) {
  if (!installed(OTHER_CLANG)) GTEST_SKIP() << "no other Clang is installed";
  EXPECT_TRUE(fails(configure({}, OTHER_CLANG), {"plugin is for Clang 22", "clang++-22"}));
}

TEST(Installed, PackageTellsGccWhatItCannotDo) {
  if (!installed(GCC)) GTEST_SKIP() << "GCC is not installed";
  EXPECT_TRUE(succeeds(configure({}, GCC), {"not launch kernels", "clang++-22"}));
}

TEST(Installed, CcacheReusesObjectsThatHoldTheirKernels) {
  if (!installed(CCACHE)) GTEST_SKIP() << "ccache is not installed";
  const TemporaryFolder build;
  const Strings settings{"CCACHE_DIR=" + build / "cache"};
  ASSERT_TRUE(succeeds(configure(build, CLANG, "-DCMAKE_CXX_COMPILER_LAUNCHER=" CCACHE)));
  for (int round = 0; round < 2; ++round) {
    ASSERT_TRUE(succeeds(run({CMAKE, "--build", build.path(), "--clean-first"}, settings)));
  }
  EXPECT_TRUE(succeeds(run({CCACHE, "--print-stats"}, settings), {"cache_miss\t2\n"}));
  EXPECT_TRUE(succeeds(run({CCACHE, "--print-stats"}, settings), {"cache_hit\t2\n"}));
  EXPECT_TRUE(prints(run({build / "app"}), consumer_output));
}

TEST(Installed, ClangdFindsNoFaultInAFileThatLaunches) {
  if (!installed(CLANGD)) GTEST_SKIP() << "clangd 22 is not installed";
  const TemporaryFolder build;
  ASSERT_TRUE(succeeds(configure(build, CLANG, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")));
  EXPECT_TRUE(succeeds(run({CLANGD, "--check=" + launching_file, "--check-locations=false",
                            "--compile-commands-dir=" + build.path()}),
                       {"libingot_plugin.so", "0 errors"}));
}

TEST(Installed, WrapperCompilesAndLinksThroughASymbolicLink) {
  const TemporaryFolder folder;
  const std::string wrapper = folder / "c++";
  const std::string object = folder / "my squares.o";
  fs::create_symlink(prefix() + "/bin/ingot-c++", wrapper);
  ASSERT_TRUE(
      prints(run({wrapper, "-Werror", "-std=c++23", "-c", launching_file, "-o", object}), ""));
  ASSERT_TRUE(prints(run({wrapper, "-Werror", plain_file, object, "-o", folder / "app"}), ""));
  EXPECT_TRUE(prints(run({folder / "app"}), consumer_output));
}

TEST(Installed, WrapperLinksOnlyWhereClangWould) {
  const auto passed_on = [](Strings words) {
    words.insert(words.begin(), prefix() + "/bin/ingot-c++");
    return run(words, {"INGOT_CXX=echo"});
  };
  for (const Strings& words : std::vector<Strings>{{"-x", "c++-header", "a.inc"},
                                                   {"a.hpp", "-o", "a.pch"},
                                                   {"-c", "--", "a.cpp"},
                                                   {"-r", "a.o"},
                                                   {"a.o", "-o"}}) {
    const Outcome outcome = passed_on(words);
    EXPECT_TRUE(verdict(
        outcome.output.ends_with(words.back() + "\n") && !mentions(outcome, {"-lingot"}), outcome));
  }
  for (const Strings& words : std::vector<Strings>{
           {"-include", "a.hpp", "a.cpp"}, {"a.cpp", "a.hpp"}, {"a.o", "-Xlinker", "-E"}}) {
    EXPECT_TRUE(succeeds(passed_on(words), {"-lingot"}));
  }
}

TEST(Installed, AProgramShipsWithTheLibrary) {
  const TemporaryFolder build;
  ASSERT_TRUE(succeeds(configure(build, CLANG)));
  ASSERT_TRUE(succeeds(run({CMAKE, "--build", build.path()})));
  ASSERT_TRUE(succeeds(run({CMAKE, "--install", build.path(), "--prefix", build / "shipped"})));
  EXPECT_TRUE(prints(run({build / "shipped/bin/app"}), consumer_output));
}

TEST(Installed, ToolNamesAMissingPart) {
  const fs::path pass = prefix() + "/" LIB_DIR "/libingot_pass.so";
  fs::rename(pass, prefix() + "/aside");
  EXPECT_TRUE(succeeds(run({prefix() + "/bin/ingot", "info"}),
                       {"libingot_pass.so is missing", "Install Ingot again"}));
  fs::rename(prefix() + "/aside", pass);
}

TEST(Installed, WrapperSaysWhenClangIsMissing) {
  EXPECT_TRUE(fails(run({prefix() + "/bin/ingot-c++", plain_file}, {"INGOT_CXX=/no/such/clang"}),
                    {"/no/such/clang", "Clang 22"}));
}

TEST(Installed, ToolFindsItsOwnLibrary) {
  const Outcome info = run({prefix() + "/bin/ingot", "info"});
  EXPECT_TRUE(succeeds(info, {prefix() + "/" LIB_DIR "/libingot.so", "Kernels run on cpu"}));
  EXPECT_TRUE(succeeds(info, {"clang version 22."}));
  EXPECT_FALSE(mentions(info, {"(missing)"}));
  EXPECT_FALSE(mentions(info, {"cannot be built"}));
}

TEST(Tool, PrintsItsVersion) {
  EXPECT_TRUE(prints(run({sibling("ingot"), "--version"}), "ingot " VERSION "\n"));
}

TEST(Tool, HelpNamesItsCommands) {
  EXPECT_TRUE(succeeds(run({sibling("ingot"), "--help"}), {"info", "cache", "ingot-c++"}));
}

Outcome info_with(const std::string& setting) { return run({sibling("ingot"), "info"}, {setting}); }

TEST(Tool, DiagnosesAMissingOrWrongClang) {
  const Strings advice{"Programs cannot be built", "clang-22", "INGOT_CXX"};
  EXPECT_TRUE(succeeds(info_with("INGOT_CXX=/no/such/clang"), advice));
  const Outcome wrong = info_with("LD_PRELOAD=" BUILD_DIR "/lib/libfixture_clang_21.so");
  EXPECT_TRUE(succeeds(wrong, advice));
  EXPECT_TRUE(succeeds(wrong, {"Clang 21"}));
  if (installed(OTHER_CLANG)) EXPECT_TRUE(succeeds(info_with("INGOT_CXX=" OTHER_CLANG), advice));
}

TEST(Tool, DiagnosesAMissingLibdeviceAndGoesOn) {
  EXPECT_TRUE(succeeds(info_with("INGOT_LIBDEVICE=/no/such/file"),
                       {"/no/such/file", "cuda-nvvm-tools", "Kernels run on"}));
}

TEST(Tool, DiagnosesAClangWithoutHeaders) {
  const TemporaryFolder folder;
  std::ofstream(folder / "bare") << "#!/bin/sh\nexec '" CLANG "' -nostdinc++ \"$@\"\n";
  fs::permissions(folder / "bare", fs::perms::owner_all);
  EXPECT_TRUE(succeeds(info_with("INGOT_CXX=" + folder / "bare"), {"file not found", "libstdc++"}));
}

TEST(Tool, DiagnosesACacheThatCannotBeWritten) {
  EXPECT_TRUE(succeeds(info_with("INGOT_CACHE_DIR=/dev/null/cache"),
                       {"cannot be written", "Set INGOT_CACHE_DIR"}));
}

TEST(Tool, LeavesACacheThatIsYetToBeMadeAlone) {
  const TemporaryFolder folder;
  EXPECT_FALSE(
      mentions(info_with("INGOT_CACHE_DIR=" + folder / "new/cache"), {"cannot be written"}));
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST(Tool, DiagnosesAMissingGpu) {
  EXPECT_TRUE(succeeds(info_with("CUDA_VISIBLE_DEVICES=-1"), {"no GPU", "nvidia-smi"}));
}

TEST(Tool, RefusesAnUnknownCommand) {
  EXPECT_TRUE(fails(run({sibling("ingot"), "melt"}), {"melt", "--help"}));
}

TEST(Tool, ListsTheDevicesThoughTheSettingIsWrong) {
  EXPECT_TRUE(fails(run({sibling("ingot"), "info"}, {"INGOT_DEVICE=tpu"}), {"Devices", "tpu"}));
}

}  // namespace
}  // namespace ingot::test
