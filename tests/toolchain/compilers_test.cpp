#include "paths.hpp"

namespace ingot::test {
namespace {

const std::string library = BUILD_DIR "/lib/libingot.so";
const std::string plugin_flag = "-fpass-plugin=" BUILD_DIR "/lib/libingot_plugin.so";

Outcome compile_file(const std::string& compiler, const std::string& file,
                     const Strings& flags = {}, const std::string& object = "/dev/null") {
  Strings command{compiler, "-std=c++20", "-I" + include_folder, "-c", file, "-o", object};
  command.insert(command.end(), flags.begin(), flags.end());
  return run(command);
}

// Clang sees every header in the rest of the build.
TEST(Headers, EachCompilesAloneWithoutWarnings) {
  for (const std::string& header : files_in(include_folder)) {
    if (header.starts_with(include_folder + "/ingot/mpi") && !installed(MPI_HEADERS)) continue;
    EXPECT_TRUE(prints(run({installed(GCC) ? GCC : CLANG, "-std=c++20", "-I" + include_folder,
                            "-isystem", MPI_HEADERS, "-Wall", "-Wextra", "-fsyntax-only",
                            "-include", header, "-xc++", "/dev/null"}),
                       ""));
  }
}

TEST(Headers, TheMainOneLeavesOutWhatIsSlowToCompile) {
  const Outcome outcome = compile_file(CLANG, plain_file, {"-H", "-fsyntax-only"});
  ASSERT_TRUE(succeeds(outcome, {"/vector\n"}));
  for (const std::string slow :
       {"filesystem", "chrono", "random", "ranges", "ostream", "iterator", "memory", "variant"}) {
    EXPECT_FALSE(mentions(outcome, {"/" + slow + "\n"})) << slow;
  }
}

TEST(Headers, TheMainOnePassesStrictWarnings) {
  EXPECT_TRUE(prints(compile_file(CLANG, plain_file,
                                  {"-fsyntax-only", "-Wconversion", "-Wshadow",
                                   "-Wno-unused-command-line-argument"}),
                     ""));
}

TEST(Headers, RefuseFlagsThatTheLibraryCannotWorkWith) {
  const auto with = [](const char* flag) {
    return compile_file(CLANG, plain_file, {flag, "-ferror-limit=1"});
  };
  EXPECT_TRUE(fails(with("-std=c++17"), {"Ingot needs C++20"}));
  EXPECT_TRUE(fails(with("-D_GLIBCXX_USE_CXX11_ABI=0"), {"C++11 strings"}));
  EXPECT_TRUE(fails(with("-D_GLIBCXX_DEBUG"), {"_GLIBCXX_ASSERTIONS"}));
}

TEST(Compilers, ForgettingThePluginIsAnErrorThatSaysSo) {
  for (const char* level : {"-O0", "-O2"}) {
    EXPECT_TRUE(fails(compile_file(CLANG, launching_file, {level}), {"plugin", "ingot-c++"}));
  }
}

TEST(Compilers, ForgettingThePluginUnderLinkTimeOptimizationSaysSoToo) {
  EXPECT_TRUE(fails(run({CLANG, "-std=c++20", "-I" + include_folder, "-flto", "-fuse-ld=lld",
                         launching_file, plain_file, library, "-o", "/dev/null"}),
                    {"plugin", "ingot-c++"}));
}

TEST(Compilers, ThePluginNamesAWrongVersion) {
  EXPECT_TRUE(fails(run({sibling("ingot-c++"), "-c", launching_file, "-o", "/dev/null"},
                        {"LD_PRELOAD=" BUILD_DIR "/lib/libfixture_clang_21.so"}),
                    {"Clang 22", "Clang 21"}));
}

TEST(Compilers, AnotherClangIsToldWhichIsNeeded) {
  if (!installed(OTHER_CLANG)) GTEST_SKIP() << "no other Clang is installed";
  EXPECT_TRUE(fails(compile_file(OTHER_CLANG, launching_file), {"Clang 22"}));
  EXPECT_TRUE(fails(compile_file(OTHER_CLANG, launching_file, {plugin_flag}), {"Clang 22"}));
  EXPECT_TRUE(fails(
      compile_file(OTHER_CLANG, SOURCE_DIR "/tests/integration/programs/callee.cpp", {plugin_flag}),
      {"Clang 22"}));
}

TEST(Compilers, GccBuildsFilesThatDoNotLaunch) {
  if (!installed(GCC)) GTEST_SKIP() << "GCC is not installed";
  EXPECT_TRUE(fails(compile_file(GCC, launching_file), {"Clang 22", "ingot-c++"}));

  const TemporaryFolder folder;
  ASSERT_TRUE(prints(compile_file(GCC, plain_file, {}, folder / "main.o"), ""));
  ASSERT_TRUE(succeeds(
      run({sibling("ingot-c++"), launching_file, folder / "main.o", "-o", folder / "app"})));
  EXPECT_TRUE(prints(run({folder / "app"}), consumer_output));
}

TEST(Compilers, ThePluginLeavesTheHostsDebugInformationAsItWas) {
  const TemporaryFolder folder;
  const auto variables = [&](const Strings& flags) {
    const std::string file = SOURCE_DIR "/tests/integration/programs/callee.cpp";
    EXPECT_TRUE(prints(compile_file(CLANG, file, flags, folder / "callee.o"), ""));
    return run({LLVM_TOOLS "/llvm-dwarfdump", "--diff", folder / "callee.o"});
  };
  const Outcome plain = variables({"-g"});
  ASSERT_TRUE(succeeds(plain, {"local_squares", "DW_AT_location"}));
  EXPECT_EQ(variables({"-g", plugin_flag}).output, plain.output);
}

TEST(Compilers, TheHostGetsNoCopyOfKernelsWithoutOptimizationEither) {
  const TemporaryFolder folder;
  ASSERT_TRUE(prints(compile_file(CLANG, launching_file, {plugin_flag}, folder / "a.o"), ""));
  const Outcome symbols = run({LLVM_TOOLS "/llvm-nm", folder / "a.o"});
  ASSERT_TRUE(succeeds(symbols, {"call_of"}));
  EXPECT_FALSE(mentions(symbols, {"check_index"}));
}

TEST(Compilers, MuchKernelCodeIsCompressedAndStillRuns) {
  const TemporaryFolder folder;
  const std::string text(1 << 20, 'x');
  std::ofstream(folder / "table.cpp") << "constexpr char table[] = \"a" << text << "\";" << R"(
    #include <ingot/ingot.hpp>
    int main() {
      const auto out = ingot::zeros<int>(2);
      ingot::parallel_for(2, [=](ingot::Index i) { out[i] = table[i]; });
      return out.to_vector() == std::vector<int>{'a', 'x'} ? 0 : 1;
    })";
  ASSERT_TRUE(succeeds(run({sibling("ingot-c++"), folder / "table.cpp", "-o", folder / "app"})));
  EXPECT_LT(std::filesystem::file_size(folder / "app"), text.size() / 2);
  EXPECT_TRUE(succeeds(run({folder / "app"}, {"INGOT_CACHE_SIZE=0"})));
}

TEST(Library, ExportsNothingOfLlvms) {
  const Outcome symbols = run({LLVM_TOOLS "/llvm-nm", "--dynamic", "--defined-only", library});
  ASSERT_TRUE(succeeds(symbols, {"ingot_register_unit"}));
  for (const char* name : {"4llvm", " LLVM", " ZSTD_", " inflate"}) {
    EXPECT_FALSE(mentions(symbols, {name})) << name;
  }
}

TEST(Library, NeedsNoLlvmAndNoCudaToolkit) {
  const Outcome needed = run({LLVM_TOOLS "/llvm-readelf", "--needed-libs", library});
  ASSERT_TRUE(succeeds(needed, {"libstdc++"}));
  for (const char* name : {"LLVM", "clang", "libcu", "libnv", "omp"}) {
    EXPECT_FALSE(mentions(needed, {name})) << needed.output;
  }
}

}  // namespace
}  // namespace ingot::test
