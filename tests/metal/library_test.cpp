// Loading Metal source: options, function constants, the caches, and `ingot metal`.

#include <thread>

#include <gmock/gmock.h>

#include <ingot/launch/cache.hpp>
#include <ingot/launch/libdevice.hpp>

#include "support/expect.hpp"
#include "support/process.hpp"

namespace ingot::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using Ints = std::vector<int>;

int result_of(const LibraryFunction& function) {
  const auto out = zeros<int>(1);
  call(function, {}, out);
  return out.to_vector().front();
}

const std::string with_constants = R"(
  #include <metal_stdlib>
  using namespace metal;
  constant int tile [[function_constant(0)]];
  constant bool biased [[function_constant(1)]];
  constant short2 origin [[function_constant(7)]];
  constant int area = tile * tile;
  constant int shift = is_function_constant_defined(origin) ? origin.y : -1;
  kernel void fill(device int* out, device const int* bias [[buffer(1), function_constant(biased)]],
                   constant int& scale [[buffer(2)]]) {
    out[0] = scale * (area + shift + (biased ? bias[0] : 0));
  }
  kernel void plain(device int* out) { out[0] = 1; })";

TEST(MetalLibrary, SetsFunctionConstantsByNameOrIndex) {
  const Library library = Library::from_metal(with_constants);
  const auto out = zeros<int>(1);
  const LibraryFunction unbiased = library.function("fill", {{"tile", 4}, {"biased", false}});
  call(unbiased, {}, out, 2);
  EXPECT_EQ(out.to_vector(), Ints{30});
  call(unbiased, {}, out, nullptr, 3);
  EXPECT_EQ(out.to_vector(), Ints{45});
  call(library.function("fill", {{0, 5}, {1, true}, {"origin", {1, 100}}}), {}, out, full(1000, 1),
       1);
  EXPECT_EQ(out.to_vector(), Ints{1125});
  EXPECT_EQ(result_of(library.function("plain")), 1);
}

TEST(MetalLibrary, ComputesConstantsFromFunctionConstants) {
  const Library library = Library::from_metal(R"(
    #include <metal_stdlib>
    using namespace metal;
    constant float gain [[function_constant(0)]];
    constant int other [[function_constant(1)]];
    struct Filter { float3 taps; int count; };
    int triangle(int n) { int sum = 0; for (int i = 1; i <= n; ++i) sum += i; return sum; }
    constant Filter filters[2] = {{float3(gain, 2 * gain, tanh(gain - 3)), triangle(4)}, {float3(gain), 1}};
    constant int unused = 100 / other;
    kernel void k(device int* out) {
      const Filter filter = filters[out[0]];
      out[0] = filter.taps.x + 10 * filter.taps.y + filter.taps.z + 100 * filter.count;
    })");
  EXPECT_EQ(result_of(library.function("k", {{"gain", 3}})), 1063);
}

TEST(MetalLibrary, RefusesBadFunctionConstants) {
  const Library library = Library::from_metal(with_constants);
  const auto refused = [&](const std::vector<ConstantValue>& values, const char* phrase) {
    return throws<Error>([&] { library.function("fill", values).compile(); }, {"'fill'", phrase});
  };
  EXPECT_TRUE(refused({{"tile", 4}}, "function constant 'biased' (index 1), which has no value"));
  EXPECT_TRUE(refused({{"biased", true}}, "'area'"));
  EXPECT_TRUE(refused({{"tile", 0.5}}, "whole number"));
  EXPECT_TRUE(refused({{"origin", 1}}, "each of its elements"));
  EXPECT_TRUE(refused({{"tile", 1}, {0, 2}}, "twice"));
  EXPECT_TRUE(refused({{3, 1}}, "origin (7)"));
}

TEST(MetalLibrary, NoticesChangedAndNewHeaders) {
  const TemporaryFolder near;
  const TemporaryFolder far;
  std::ofstream(near / "k.metal")
      << "#include \"value.h\"\nkernel void k(device int* out) { out[0] = VALUE + MORE; }";
  const auto load = [&](const char* define) {
    return result_of(
        Library::load(near / "k.metal", {.defines = {define}, .include_paths = {far.path()}})
            .function("k"));
  };
  std::ofstream(far / "value.h") << "#define VALUE 10";
  EXPECT_EQ(load("MORE"), 11);
  EXPECT_EQ(load("MORE=2"), 12);
  std::ofstream(far / "value.h") << "#define VALUE 20";
  EXPECT_EQ(load("MORE=2"), 22);
  std::ofstream(near / "value.h") << "#define VALUE 30";
  EXPECT_EQ(load("MORE=2"), 32);
}

TEST(MetalLibrary, NoticesAFileThatWasOnlyAskedAbout) {
  const TemporaryFolder folder;
  std::ofstream(folder / "k.metal") << "kernel void k(device int* out) {\n"
                                       "#if __has_include(\"later.h\")\nout[0] = 1;\n#endif\n}";
  EXPECT_EQ(result_of(Library::load(folder / "k.metal").function("k")), 0);
  std::ofstream(folder / "later.h") << "\n";
  EXPECT_EQ(result_of(Library::load(folder / "k.metal").function("k")), 1);
}

TEST(MetalLibrary, NoticesAHeaderThatShadowsAnotherForAHeader) {
  const TemporaryFolder near;
  const TemporaryFolder far;
  std::filesystem::create_directory(near / "sub");
  std::ofstream(near / "k.metal")
      << "#include \"sub/a.h\"\nkernel void k(device int* out) { out[0] = VALUE; }";
  std::ofstream(near / "sub/a.h") << "#include \"value.h\"";
  const auto load = [&] {
    return result_of(
        Library::load(near / "k.metal", {.include_paths = {far.path()}}).function("k"));
  };
  std::ofstream(far / "value.h") << "#define VALUE 1";
  EXPECT_EQ(load(), 1);
  std::ofstream(near / "sub/value.h") << "#define VALUE 2";
  EXPECT_EQ(load(), 2);
}

TEST(MetalLibrary, CompilesOnFirstUseAndThenReadsTheDisk) {
  const std::string source =
      "kernel void k(device int* out) { out[0] = " + std::to_string(getpid()) + "; }";
  const auto out = zeros<int>(1);
  const auto variants = [] { return cache_counts().compiled + cache_counts().from_disk; };
  const std::size_t before = variants();
  const LibraryFunction function = Library::from_metal(source).function("k");
  EXPECT_EQ(variants(), before);
  call(function, {}, out);
  call(function, {}, out);
  EXPECT_EQ(variants(), before + 1);
  const std::size_t compiled = cache_counts().compiled;
  // The library is gone before its kernel has run.
  call(Library::from_metal(source).function("k"), {}, out);
  EXPECT_EQ(cache_counts().compiled, compiled);
  EXPECT_EQ(out.to_vector(), Ints{getpid()});
}

/// Kernels k0 to k39, each of which yields its number plus `BASE`.
std::string many_instances() {
  std::string source = "template <int n> kernel void k(device int* out) { out[0] = BASE + n; }\n";
  for (int n = 0; n < 40; ++n) {
    const std::string number = std::to_string(n);
    source.append("template [[host_name(\"k")
        .append(number)
        .append("\")]] kernel void k<")
        .append(number)
        .append(">(device int*);\n");
  }
  return source;
}

TEST(MetalLibrary, InstantiatesFromTheHeadersThatItWasLoadedWith) {
  const TemporaryFolder folder;
  std::ofstream(folder / "base.h") << "#define BASE 100";
  std::ofstream(folder / "k.metal") << "#include \"base.h\"\n" << many_instances();
  const Library library = Library::load(folder / "k.metal");
  std::ofstream(folder / "base.h") << "#define BASE 200";
  EXPECT_EQ(result_of(library.function("k1")), 101);
  std::filesystem::remove(folder / "base.h");
  EXPECT_EQ(result_of(library.function("k2")), 102);
}

TEST(MetalLibrary, InstantiatesManyTemplatesFromManyThreads) {
  const Library library = Library::from_metal(many_instances(), {.defines = {"BASE=0"}});
  library.prepare({"k1", "k2"});
  Ints results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (int i = 0; i < 4; ++i) {
      threads.emplace_back(
          [&, i] { results[i] = result_of(library.function(i < 2 ? "k2" : "k39")); });
    }
  }
  EXPECT_EQ(results, (Ints{2, 2, 39, 39}));
}

TEST(MetalLibrary, FastMathIsOnUnlessTurnedOff) {
  const auto ptx = [](bool fastmath) {
    const char* source =
        "#include <metal_stdlib>\nkernel void k(device float* x) { x[0] = metal::sin(x[0]); }";
    return Library::from_metal(source, {.fastmath = fastmath})
        .function("k")
        .compile({.target = CudaTarget{}})
        .code(Stage::native);
  };
  if (libdevice_source().empty()) GTEST_SKIP() << "needs libdevice";
  EXPECT_THAT(ptx(true), HasSubstr("sin.approx"));
  EXPECT_THAT(ptx(false), Not(HasSubstr("sin.approx")));
}

TEST(MetalLibrary, AScaledReciprocalRootStaysOneInstruction) {
  const Library library = Library::from_metal(
      "#include <metal_stdlib>\nkernel void k(device float* x) { x[0] *= metal::rsqrt(x[1]); }");
  const std::string ptx =
      library.function("k").compile({.target = CudaTarget{}}).code(Stage::native);
  EXPECT_THAT(ptx, HasSubstr("rsqrt.approx"));
  EXPECT_THAT(ptx, Not(HasSubstr("div.")));
}

TEST(MetalTool, ChecksEachKernel) {
  const TemporaryFolder folder;
  const std::string file = folder / "two $(kernels).metal";
  std::ofstream(file) << with_constants
                      << "\n#if TEXTURES\nkernel void blur(texture2d<float> image) {}\n#endif\n";
  const Outcome good = run({sibling("ingot"), "metal", "-c", "origin=1,2", file});
  EXPECT_EQ(good.status, 0) << good.output;
  EXPECT_THAT(good.output, HasSubstr("ok      plain(device int* out [[buffer(0)]])"));
  EXPECT_THAT(good.output, HasSubstr("2 of 2 kernels compile for " + device().id()));

  const Outcome bad = run({sibling("ingot"), "metal", "-DTEXTURES", file, "--target", "sm_80"});
  EXPECT_EQ(bad.status, 1);
  EXPECT_THAT(bad.output, HasSubstr("FAILED  blur"));
  EXPECT_THAT(bad.output, HasSubstr("2 of 3 kernels compile for sm_80"));

  EXPECT_THAT(run({sibling("ingot"), "metal", file, "--list", "-k", "fill"}).output,
              HasSubstr("constant short2 origin [[function_constant(7)]]"));
  const Outcome missing = run({sibling("ingot"), "metal", folder / "none.metal"});
  EXPECT_EQ(missing.status, 1);
  EXPECT_THAT(missing.output, HasSubstr("No such file"));

  std::ofstream(file) << "int helper() { return 1; }";
  const Outcome empty = run({sibling("ingot"), "metal", file});
  EXPECT_EQ(empty.status, 1);
  EXPECT_THAT(empty.output, HasSubstr("has no kernels"));
}

TEST(MetalTool, OnlyASourceWithFilesNeedsClangOnceCached) {
  const TemporaryFolder folder;
  const std::string file = folder / "k.metal";
  const auto list = [&](Strings settings) {
    settings.insert(settings.end(), {"INGOT_CACHE_SIZE", "INGOT_CACHE_DIR=" + folder / "cache"});
    return run({sibling("ingot"), "metal", "--list", file}, settings);
  };
  const Strings without_clang{"INGOT_CXX=" + folder / "no-clang"};
  std::ofstream(file) << "#include <metal_stdlib>\n# include <simd/simd.h>\n"
                         "// #include \"old.h\"\nkernel void embed() {}";
  EXPECT_EQ(list({}).status, 0);
  EXPECT_EQ(list(without_clang).status, 0);

  std::ofstream(folder / "k.h") << "#include <metal_stdlib>\nkernel void k() {}";
  std::ofstream(file) << "\xEF\xBB\xBF# /**/ inc\\\r\nlude \"k.h\"";
  const auto entries = [&] {
    EXPECT_EQ(list({}).status, 0);
    return std::ranges::distance(std::filesystem::recursive_directory_iterator(folder / "cache"));
  };
  const auto first = entries();
  EXPECT_EQ(entries(), first);
  EXPECT_THAT(list(without_clang).output, HasSubstr("needs Clang"));
}

}  // namespace
}  // namespace ingot::test
