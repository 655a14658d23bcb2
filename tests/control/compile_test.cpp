// Kernel objects, their options, and the ways to look at their code.

#include <cmath>
#include <cstdio>
#include <filesystem>

#include <gmock/gmock.h>

#include "control/noinline.hpp"
#include "support/expect.hpp"
#include "support/process.hpp"

namespace ingot::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using Ints = std::vector<int>;

Index position() { return thread_position_in_grid().x; }

void add(View<int> out, View<const int> in, int amount) {
  const Index i = position();
  if (i < out.size()) out[i] = in[i] + amount;
}

void mark(View<int> out) { out[position()] = 1; }

void reverse_64(View<int> a) {
  const auto tile = threadgroup_array<int, 64>();
  tile[position()] = a[position()];
  threadgroup_barrier(mem_flags::threadgroup);
  a[position()] = tile[63 - position()];
}

void tenth(View<float> a) { a[position()] /= 10.0f; }
void tenth_in_double(View<float> a) { a[position()] = static_cast<float>(a[position()] * 0.1); }
void cube(View<int> a) { a[position()] = cube_apart(a[position()]); }
void open_file(View<int> a) { a[0] = std::fopen("data", "r") == nullptr ? 0 : 1; }

std::size_t variants() { return cache_counts().compiled + cache_counts().from_disk; }

TEST(Compile, FromArguments) {
  const auto in = to_device({1, 2, 3});
  const auto out = zeros<int>(3);
  const auto kernel = compile<add>({}, out, in, 0);
  EXPECT_EQ(out.to_vector(), Ints(3, 0));
  const std::size_t before = variants();
  kernel({.threads = 3}, out, in, 10);
  kernel({.threads = 64}, out, in, 20);
  EXPECT_EQ(out.to_vector(), (Ints{21, 22, 23}));
  EXPECT_EQ(variants(), before);
}

TEST(Compile, FromTypesAndThenForWhateverComes) {
  const auto kernel = compile<add>({});
  const auto in = to_device({1, 2, 3, 4, 5, 6});
  const auto out = zeros<int>(3);
  const std::size_t before = variants();
  kernel({.threads = 3}, out, in, 1);
  EXPECT_EQ(out.to_vector(), (Ints{2, 3, 4}));
  EXPECT_EQ(variants(), before);

  kernel({.threads = 3}, out, View(in.data() + 1, Shape<1>{3}, Shape<1>{2}), 0);
  EXPECT_EQ(out.to_vector(), (Ints{2, 4, 6}));
  kernel({.threads = 3}, out, out, 1);
  EXPECT_EQ(out.to_vector(), (Ints{3, 5, 7}));
}

TEST(Compile, KeepsWhatALambdaCaptures) {
  const auto kernel = [] {
    const auto table = to_device({7, 8, 9});
    return compile({}, [=](View<int> out) { out[position()] = table[position()]; });
  }();
  const auto usurper = full(-1, 3);
  const auto out = zeros<int>(3);
  kernel({.threads = 3}, out);
  EXPECT_EQ(out.to_vector(), (Ints{7, 8, 9}));
}

TEST(Compile, TakesGenericLambdasAndFunctionPointers) {
  const auto out = zeros<int>(2);
  compile({}, &mark)({.threads = 2}, out);
  compile({}, [](auto a, auto n) { a[position()] += n; }, out, 0)({.threads = 2}, out, 4);
  EXPECT_EQ(out.to_vector(), (Ints{5, 5}));
}

TEST(Compile, ReportsItsProperties) {
  const auto kernel = compile<reverse_64>({});
  EXPECT_EQ(kernel.name(), "ingot::test::reverse_64");
  EXPECT_EQ(kernel.max_threads(), device().limits().max_threads);
  EXPECT_EQ(kernel.exec_width(), 32);
  EXPECT_EQ(kernel.threadgroup_memory(), 256);
  EXPECT_NE(kernel.native_handle(), nullptr);
}

TEST(Compile, AgainIsALookUp) {
  const auto a = zeros<int>(1);
  void* const handle = compile<mark>({}, a).native_handle();
  const std::size_t before = variants();
  for (int i = 0; i < 1000; ++i) ASSERT_EQ(compile<mark>({}, a).native_handle(), handle);
  EXPECT_EQ(variants(), before);
}

TEST(Options, OutOfRangeOrTooLateAreRefused) {
  const auto refused = [](const CompileOptions& options, std::string_view option) {
    return throws<CompileError>([&] { compile<mark>(options); }, {option, "must be"});
  };
  EXPECT_TRUE(refused({.debug_level = 3}, "debug_level"));
  EXPECT_TRUE(refused({.opt_level = -1}, "opt_level"));
  EXPECT_TRUE(refused({.max_threads = 0}, "max_threads"));
  EXPECT_TRUE(refused({.required_threads = 128, .max_threads = 64}, "required_threads"));
  EXPECT_TRUE(
      throws<LaunchError>([] { compile<mark>({})({.options = {.fastmath = true}}, zeros<int>(1)); },
                          {"already compiled"}));
}

TEST(Options, NameIsInCodeProfilesAndErrors) {
  const auto a = zeros<int>(1);
  const auto kernel = compile<mark>({.name = "stamp"});
  EXPECT_THAT(kernel.code(Stage::native), HasSubstr("stamp"));
  EXPECT_THAT(profile([&] { kernel({}, a); }).table(), HasSubstr("stamp"));
  EXPECT_TRUE(throws<KernelException>([&] { kernel({.threads = 2}, a); }, {"stamp"}));
}

TEST(Options, FastmathMultipliesByTheReciprocal) {
  // 9 is a value for which that rounds the other way.
  const auto tenth_of_nine = [](bool fastmath) {
    const auto a = full(9.0f, 1);
    launch<tenth>({.options = {.fastmath = fastmath}}, a);
    return a.to_vector()[0];
  };
  EXPECT_EQ(tenth_of_nine(false), 9.0f / 10.0f);
  EXPECT_EQ(tenth_of_nine(true), 9.0f * 0.1f);
  EXPECT_NE(9.0f / 10.0f, 9.0f * 0.1f);
}

TEST(Options, DebugLevelAddsTheIndexAndThenTheThread) {
  for (const int level : {0, 1, 2}) {
    launch<mark>({.threads = 3, .options = {.debug_level = level}}, zeros<int>(2));
    try {
      synchronize();
      ADD_FAILURE() << "nothing was thrown at level " << level;
    } catch (const KernelException& error) {
      EXPECT_EQ(error.index(), level >= 1 ? std::optional<Index>(2) : std::nullopt);
      EXPECT_EQ(error.thread().has_value(), level == 2);
      EXPECT_EQ(error.backtrace().empty(), level < 2);
    }
  }
}

TEST(Options, OptLevelChangesTheCodeAndNotTheResult) {
  const auto in = to_device({1, 2, 3});
  for (const int level : {0, 1, 2, 3}) {
    const auto out = zeros<int>(3);
    const auto kernel = compile<add>({.opt_level = level}, out, in, 0);
    kernel({.threads = 4}, out, in, 5);
    EXPECT_EQ(out.to_vector(), (Ints{6, 7, 8}));
    if (level == 1) continue;
    EXPECT_THAT(kernel.explain(),
                HasSubstr(level == 0 ? "checks that remain" : "No bounds checks"));
  }
}

TEST(Options, AlwaysInlineOverridesNoinline) {
  for (const bool always : {false, true}) {
    const auto a = to_device({2, -3});
    const auto kernel = compile<cube>({.always_inline = always});
    kernel({.threads = 2}, a);
    EXPECT_EQ(a.to_vector(), (Ints{8, -27}));
    EXPECT_EQ(kernel.code(Stage::native).find("cube_apart") == std::string::npos, always);
  }
}

TEST(Options, WithoutBoundsChecksASliceCanBeOverrun) {
  const auto a = zeros<int>(4);
  launch<mark>({.threads = 3, .options = {.bounds_checks = false}}, a.slice(0, 2));
  EXPECT_EQ(a.to_vector(), (Ints{1, 1, 1, 0}));
  EXPECT_TRUE(throws<KernelException>([&] { launch<mark>({.threads = 3}, a.slice(0, 2)); }, {}));
}

TEST(Options, RequiredThreadsAreCompiledInAndEnforced) {
  EXPECT_THAT(
      compile<mark>({.required_threads = Dim3(8, 2), .target = CudaTarget{90}}).code(Stage::native),
      HasSubstr(".reqntid 8, 2, 1"));
  const auto a = to_device(tabulate(64, [](Index i) { return static_cast<int>(i); }));
  const auto kernel = compile<reverse_64>({.required_threads = 64});
  EXPECT_EQ(kernel.max_threads(), 64);
  EXPECT_THAT(kernel.explain(), HasSubstr("groups of 64 threads"));
  EXPECT_TRUE(throws<LaunchError>([&] { kernel({.threads = {32, 2}}, a); }, {"32 x 2", "is 64"}));
  kernel({.threads = 64}, a);
  EXPECT_EQ(a.to_vector(), tabulate(64, [](Index i) { return static_cast<int>(63 - i); }));
}

TEST(Options, MaxThreadsIsCompiledInAndEnforced) {
  EXPECT_THAT(compile<mark>({.max_threads = 96, .target = CudaTarget{90}}).code(Stage::native),
              HasSubstr(".maxntid 96"));
  const auto a = zeros<int>(96);
  const auto kernel = compile<mark>({.max_threads = 96});
  EXPECT_EQ(kernel.max_threads(), 96);
  EXPECT_TRUE(throws<LaunchError>([&] { kernel({.threads = 97}, a); }, {"97", "max_threads"}));
  kernel({.threads = 96}, a);
  EXPECT_EQ(a.to_vector(), Ints(96, 1));
}

TEST(Options, AnotherTargetCanBeReadButNotLaunched) {
  const auto kernel = compile<mark>({.target = CudaTarget{"sm_70"}});
  EXPECT_THAT(kernel.code(Stage::native), HasSubstr(".target sm_70"));
  EXPECT_EQ(kernel.native_handle(), nullptr);
  EXPECT_TRUE(throws<LaunchError>([&] { kernel({}, zeros<int>(1)); }, {"sm_70", "target"}));
  EXPECT_TRUE(throws<CompileError>([] { compile<mark>({.target = CudaTarget{35}}); }, {"sm_35"}));
  EXPECT_TRUE(throws<CompileError>([] { Architecture("hopper"); }, {"'hopper'", "sm_90"}));
}

TEST(Inspect, EachStageHasItsOwnCode) {
  const auto kernel = compile<add>({.name = "add"});
  EXPECT_THAT(kernel.code(Stage::extracted), HasSubstr("position"));
  EXPECT_THAT(kernel.code(Stage::specialized), Not(HasSubstr("8position")));
  EXPECT_THAT(kernel.code(Stage::specialized), HasSubstr("define "));
  EXPECT_THAT(kernel.code(Stage::optimized), HasSubstr("@kernel_add("));
  EXPECT_THAT(kernel.code(Stage::native),
              HasSubstr(device().is_gpu() ? ".entry kernel_add" : "kernel_add:"));
}

TEST(Inspect, CaptureListsEachKernelOnceAndAFailedOneLast) {
  const auto a = zeros<int>(1);
  launch<mark>({}, a);
  const std::vector<KernelCode> kernels = capture_code([&] {
    launch<mark>({}, a);
    launch<mark>({}, a);
    EXPECT_EQ(capture_code([] { compile<tenth>({}); }).size(), 1U);
    launch<open_file>({}, a);
  });
  ASSERT_EQ(kernels.size(), 3U);
  EXPECT_EQ(kernels[0].name, "ingot::test::mark");
  EXPECT_THAT(kernels[0].code(Stage::native), HasSubstr("test__mark"));
  EXPECT_EQ(kernels[1].name, "ingot::test::tenth");
  EXPECT_EQ(kernels[1].error, "");
  EXPECT_THAT(kernels[2].error, HasSubstr("fopen"));
  EXPECT_THAT(kernels[2].code(Stage::extracted), HasSubstr("@fopen"));
  EXPECT_EQ(kernels[2].code(Stage::native), "");
}

TEST(Inspect, ExplainTellsWhatHelpsAndWhatHinders) {
  const auto a = zeros<int>(8);
  const std::string good = compile<add>({}, a, similar(a), 1).explain();
  EXPECT_THAT(good, HasSubstr("2 of 2 arrays alias no other"));
  EXPECT_THAT(good, HasSubstr("No bounds checks remain"));
  EXPECT_THAT(good, Not(HasSubstr("double")));
  EXPECT_THAT(compile<add>({}, a, a, 1).explain(), Not(HasSubstr("alias no other")));
  EXPECT_THAT(compile<mark>({}).explain(), HasSubstr("Bounds checks that remain: 1 of 1"));
  EXPECT_THAT(compile<tenth_in_double>({}).explain(), HasSubstr("widened to double"));
  if (device().is_gpu()) {
    EXPECT_THAT(good, testing::ContainsRegex("[0-9]+ registers and 0 bytes of spills.*100%"));
  } else {
    EXPECT_THAT(good, HasSubstr("Vectorised"));
    EXPECT_THAT(compile<mark>({.opt_level = 0}).explain(), HasSubstr("because opt_level is 0"));
  }
}

/// The second test's value is used past a branch that the first test's lanes may take without it.
void either_or_else(View<int> a) {
  const Index i = position();
  const int own = a[i];
  int divided = 0;
  const auto divides_evenly = [&] {
    divided = 1000 / own;
    return divided % 2 == 0;
  };
  if (own % 3 == 0 || divides_evenly()) {
    a[i] = -own;
  } else {
    a[i + 64] = divided;
  }
}

TEST(Inspect, AShortCircuitKeepsAKernelVectorised) {
  Ints expected(128);
  for (int i = 0; i < 64; ++i) expected[i] = i;
  const auto a = to_device(expected);
  for (int i = 0; i < 64; ++i) {
    if (i % 3 == 0 || 1000 / i % 2 == 0) {
      expected[i] = -i;
    } else {
      expected[i + 64] = 1000 / i;
    }
  }
  const auto kernel = compile<either_or_else>({}, a);
  kernel({.threads = 64}, a);
  EXPECT_EQ(a.to_vector(), expected);
  EXPECT_THAT(kernel.explain(), Not(HasSubstr("Not vectorised")));
}

/// Its last loop is longer than LLVM would unroll by itself.
void mix_nine(View<float, 2> a) {
  const Index x = position();
  float held[9];
  for (int k = 0; k < 9; ++k) held[k] = a(k, x);
  for (int k = 0; k < 9; ++k) {
    float value = held[8 - k];
    for (int round = 0; round < 16; ++round) value = (value * value - 1) / (value + 3);
    a(k, x) = value;
  }
}

TEST(Inspect, AShortPrivateArrayLivesInRegisters) {
  EXPECT_THAT(compile<mix_nine>({}).code(Stage::optimized), Not(HasSubstr("alloca [")));
}

const Strings odd_names{"../x",   "two words", "/a/b", "1",
                        "memcpy", "%s\"\n;{}", "ядро", std::string(5000, 'n')};

TEST(Names, OddOnesRunAndAreReportedAsGiven) {
  for (const std::string& name : odd_names) {
    const auto a = zeros<int>(2);
    EXPECT_TRUE(throws<KernelException>(
        [&] { launch<mark>({.threads = 3, .options = {.name = name}}, a); }, {name}));
    EXPECT_EQ(a.to_vector(), (Ints{1, 1}));
  }
}

TEST(Names, OddOnesStayInTheDumpFolder) {
  const TemporaryFolder folder;
  const Outcome outcome =
      run({sibling("test_control"), "--gtest_filter=Names.OddOnesRun*:Inspect.Capture*"},
          {"INGOT_DUMP=" + folder / "dump", "INGOT_DUMP_TARGET", "INGOT_DUMP_STAGES",
           "GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX"});
  ASSERT_EQ(outcome.status, 0) << outcome.output;
  Strings files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
    if (entry.path() == folder / "dump") continue;
    EXPECT_EQ(entry.path().parent_path(), folder / "dump");
    files.push_back(entry.path().filename());
  }
  const auto has = [](const std::string& pattern) {
    return testing::Contains(testing::MatchesRegex(pattern));
  };
  for (const char* stage : {"extracted.ll", "specialized.ll", "optimized.ll", "(s|ptx)"}) {
    EXPECT_THAT(files, has(std::string("___x-[0-9a-f]+.") + stage));
  }
  EXPECT_THAT(files, has("two_words-.*"));
  EXPECT_THAT(files, has(".*open_file-.*error.txt"));
}

}  // namespace
}  // namespace ingot::test
