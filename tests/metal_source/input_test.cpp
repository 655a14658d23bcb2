// Files, options, and source that is wrong or that needs more than compute.

#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "probe.hpp"
#include "support/expect.hpp"

namespace ingot::test {
namespace {

namespace fs = std::filesystem;

testing::AssertionResult refused(const std::string& text,
                                 std::initializer_list<std::string_view> phrases,
                                 const MetalOptions& options = {}) {
  return throws<CompileError>([&] { Library::from_metal(text, options); }, phrases);
}

class MetalFiles : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder.data()), nullptr); }
  void TearDown() override { fs::remove_all(folder); }

  std::string write(const std::string& name, const std::string& text) {
    const fs::path path = fs::path(folder) / name;
    fs::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << text;
    return path;
  }

  std::string folder = fs::temp_directory_path() / "metal-files-XXXXXX";
};

TEST_F(MetalFiles, IncludesAndDefinesAreOnlyText) {
  const std::string odd = "it's $(a) `b`; \"c\" é";
  write(odd + "/far.h",
        "\xEF\xBB\xBF#define SUM(a, b) \\\r\n (a + b)\r\nconstant int far = 0.5 * 8;\r\n");
  write("near.h", "#pragma once\nint near(device int* p) { return sizeof(TEXT) + *p; }");
  const std::string path =
      write("main.metal",
            "\xEF\xBB\xBF#include \"near.h\"\r\n#include <far.h>\r\n"
            "kernel void k(device int* out) { *out = SUM(far, near(out)) * ON; }");
  const Library library = Library::load(
      path, {.defines = {"TEXT=\"$(x); `y`\"", "ON"}, .include_paths = {"-E", folder + "/" + odd}});
  const auto out = zeros<int>(1);
  call(library.function("k"), {}, out);
  EXPECT_EQ(out.to_vector()[0], 4 + 10);
}

TEST_F(MetalFiles, QuotedIncludesAreFoundBesideTheirFile) {
  for (const std::string name : {"plain", "semi;colon"}) {
    write(name + "/value.h", "#define VALUE " + std::to_string(name.size()));
    write(name + "/kernels/main.h", "#include \"../value.h\"");
    const std::string path =
        write(name + "/kernels/main.metal",
              "#include \"main.h\"\nkernel void k(device int* out) { *out = VALUE; }");
    const auto out = zeros<int>(1);
    call(Library::load(path).function("k"), {}, out);
    EXPECT_EQ(out.to_vector()[0], name.size());
  }
}

TEST_F(MetalFiles, ErrorsNameTheFileThatHasThem) {
  const std::string header =
      write("a é b.h", "\r\n\tfloat twice(device float* x) { return 2.0 * y; }\r\n");
  const std::string path =
      write("main.metal", "\xEF\xBB\xBFint   first = second;\n#include \"a é b.h\"\n");
  EXPECT_TRUE(throws<CompileError>([&] { Library::load(path); },
                                   {path + ":1:15: error: use of undeclared identifier 'second'",
                                    header + ":2:46: error: use of undeclared identifier 'y'"}));
}

TEST_F(MetalFiles, ClangIsStoppedAtTheTimeLimit) {
  const std::string pipe = folder + "/never.h";
  ASSERT_EQ(mkfifo(pipe.c_str(), S_IRUSR | S_IWUSR), 0);
  EXPECT_TRUE(
      refused("#include \"" + pipe + "\"", {"limit of 1 s", "time_limit"}, {.time_limit = 1}));
}

TEST(MetalErrors, HaveTheLineAndColumnAsWritten) {
  EXPECT_TRUE(
      refused("#define SCALE(v) (1.0 * v)\n"
              "kernel void k(device float* x [[buffer(0)]], uint i [[thread_position_in_grid]]) {\n"
              "  threadgroup float t[4];   /* gap */  t[0] = M_PI_F + one + FLT_MAX;\n"
              "  x[i] = SCALE(two);\n"
              "  x[i] = float4(1.0, 2.0h, 3, 4).xy\n"
              "}",
              {":3:56: error: use of undeclared identifier 'one'", ":4:16: error", "float2'"}));
  EXPECT_TRUE(refused("kernel void k() {\n  int a = 1.0\n}", {":2:14: error: expected ';'"}));
  EXPECT_TRUE(refused("kernel void k() {\n  int a = (1 + 2;\n}", {":2:11: error", "never closed"}));
  EXPECT_TRUE(
      refused("\n #include <nowhere.h>", {":2:11: fatal error: 'nowhere.h' file not found"}));
  EXPECT_TRUE(
      refused("uint f() {\n  return as_type<uint>(1.0h);\n}", {":2:10: error", "same size"}));
  EXPECT_TRUE(refused("float f(float2 v) {\n  return v.xz.x;\n}", {":2:", "swizzle"}));
}

TEST(MetalErrors, WhatMetalForbidsIsRefused) {
  EXPECT_TRUE(
      refused("kernel void k(device double* x) {}", {":1:22: error: Metal has no 'double'"}));
  EXPECT_TRUE(refused("kernel void k(constant int* x) { *x = 1; }", {":1:37: error"}));
  EXPECT_TRUE(refused("void f(device int*);\nkernel void k(threadgroup int* x) { f(x); }",
                      {":2:37: error", "threadgroup memory"}));
  EXPECT_TRUE(refused("kernel int k() { return 0; }", {":1:12: error: a kernel must return void"}));
  EXPECT_TRUE(refused("kernel void k(uint i [[thread_postion_in_grid]]) {}",
                      {":1:24: error", "thread_postion_in_grid"}));
  EXPECT_TRUE(refused("kernel void a() {}\n[[host_name(\"a\")]] kernel void b() {}",
                      {":2:32: error", "two kernels named 'a'"}));
  EXPECT_TRUE(refused("", {"the define", "NAME=value"}, {.defines = {"A=1\n#include <x>"}}));
  EXPECT_TRUE(refused(std::string(100'000, '('), {"nest"}));
  EXPECT_TRUE(throws<CompileError>([] { Library::from_metal("\xFF\xFEk"); }, {"UTF-16"}));
}

TEST(MetalErrors, AFunctionThatIsCalledMustBeDefined) {
  const Library library = Library::from_metal(R"(int missing(int);
    kernel void calls(device int* x) { *x = missing(*x); }
    kernel void skips(device int* x) { int n = 0; *x = n ? missing(*x) : 3; })");
  EXPECT_TRUE(throws<CompileError>(
      [&] { library.function("calls").compile(); },
      {"missing(int)", "declared but not defined in this source", "program_source:2"}));
  const auto out = zeros<int>(1);
  call(library.function("skips"), {}, out);
  EXPECT_EQ(out.to_vector()[0], 3);
}

TEST(MetalErrors, GraphicsIsRefusedKernelByKernel) {
  const Library library = metal(R"(
    using namespace raytracing;
    struct Varying { float4 position [[position]]; float2 uv [[user(uv)]]; };
    struct Material { array<texture2d<half>, 2> maps; };
    typedef Material Look;
    constexpr sampler smooth(filter::linear, address::repeat);
    half4 shade(texture2d<half> map, float2 uv) { return map.sample(smooth, uv); }
    float edge(float x) { return fwidth(x); }
    vertex Varying place(uint id [[vertex_id]]) { return {}; }
    [[fragment]] half4 paint(Varying in [[stage_in]]) { return edge(in.uv.x); }
    kernel void blur(texture2d<float, access::write> image [[texture(0)]]) { image.write(0, uint2(0)); }
    kernel void indirect(constant Look& look) {}
    kernel void trace(instance_acceleration_structure scene) { intersector<instancing> i; ray r; }
    template <class T> kernel void any_image(texture3d<T> image) {}
    template [[host_name("volume")]] kernel decltype(any_image<int>) any_image<int>;
    kernel void staged(Varying in [[stage_in]]) {}
    kernel void by_value(float x) {}
    kernel void clash(device int* a [[buffer(1)]], device int* b [[buffer(1)]]) {}
    kernel void slope(device float* x) { *x = edge(*x); }
    kernel void plain(device float* x) { enum class Kind { mesh }; const int sampler = 2 + int(Kind::mesh); *x = sampler; })");
  const std::pair<const char*, const char*> reasons[] = {{"place", "vertex function"},
                                                         {"paint", "fragment function"},
                                                         {"blur", "texture (texture2d)"},
                                                         {"indirect", "texture"},
                                                         {"trace", "ray tracing"},
                                                         {"volume", "texture3d"},
                                                         {"staged", "stage_in"},
                                                         {"by_value", "constant float&"},
                                                         {"slope", "fwidth"},
                                                         {"clash", "index 1"}};
  for (const auto& [name, reason] : reasons) {
    EXPECT_TRUE(throws<CompileError>([&] { library.function(name).compile(); }, {name, reason}));
  }
  const auto out = zeros<float>(1);
  call(library.function("plain"), {}, out);
  EXPECT_EQ(out.to_vector()[0], 2);
}

TEST(MetalErrors, DamagedSourceCompilesOrIsRefused) {
  const std::string whole = R"(constant int c [[function_constant(0)]];
    struct S { int f(int a[2]) const device { return 1; } int f(int a[2]) const thread { return 2; } };
    template <class T> [[kernel]] void k(device T* x [[buffer(0)]]) { threadgroup T t[2], u = {}; }
    template [[host_name("k")]] kernel decltype(k<int>) k<int>;)";
  std::mt19937 random(10);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  int errors = 0;
  for (int round = 0; round < 12; ++round) {
    std::string text = whole;
    text.erase(random() % text.size(), 1 + random() % 8);
    try {
      metal(text);
    } catch (const CompileError& error) {
      ++errors;
      EXPECT_NE(std::string(error.what()).find(": error: "), std::string::npos) << error.what();
    }
  }
  EXPECT_GT(errors, 0);
}

}  // namespace
}  // namespace ingot::test
