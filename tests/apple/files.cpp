// The saved file: its stored description, and binding a kernel by that.

#include <array>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>

#include <gmock/gmock.h>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

using testing::HasSubstr;

#line 1 "blend.cpp"
void blend(View<float> out, char unused, const float* in, float weight) {
  const auto staged = dynamic_threadgroup_array<float>();
  const auto i = thread_position_in_grid().x;
  staged.unchecked(i) = in[i] * weight;
  threadgroup_barrier(mem_flags::threadgroup);
  out[i] = staged.unchecked(staged.size() - 1 - i);
  static_cast<void>(unused);
}
#line 28 "files.cpp"

std::string description_in(const std::string& source) {
  std::istringstream lines(source);
  std::string json;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("//: ")) json += line.substr(4) + "\n";
  }
  return json;
}

std::string contents_of(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

// Applications read this. A change that breaks this test needs a new version of the format.
TEST(SavedKernel, HasVersion1OfTheDescription) {
  const auto kernel =
      compile<blend>({.max_threads = 64, .target = AppleTarget{.macos = {15}, .family = 8}});
  kernel.save_metal("pinned.metal");
  EXPECT_EQ(contents_of("pinned.metal"), kernel.code(Stage::native));
  EXPECT_EQ(description_in(contents_of("pinned.metal")), R"json({"format": "ingot-metal-bindings",
 "version": 1,
 "kernel": "ingot::test::blend",
 "function": "ingot__test__blend",
 "target": {"macos": "15.0", "metal": "3.2", "air": "2.7", "family": 8},
 "math_mode": "safe",
 "range_rank": 0,
 "threads": {"required": null, "most": 64},
 "threadgroup_memory": {"static_bytes": 0, "slots": 1},
 "arguments": {"buffer": 0, "bytes": 64},
 "parts": [
   {"name": "arg0", "offset": 16, "bytes": 24, "variable": null},
   {"name": "arg1", "offset": 40, "bytes": 1, "variable": null},
   {"name": "arg2", "offset": 48, "bytes": 8, "variable": null},
   {"name": "arg3", "offset": 56, "bytes": 4, "variable": null}],
 "members": [
   {"name": "arg0_extent_8", "offset": 24, "type": "ulong", "role": "extent"},
   {"name": "arg0_stride_16", "offset": 32, "type": "ulong", "role": "stride"},
   {"name": "arg3", "offset": 56, "type": "float", "role": "value"}],
 "fixed": [],
 "arrays": [
   {"name": "arg0", "offset": 16, "buffer": 2, "written": true},
   {"name": "arg2", "offset": 48, "buffer": 3, "written": false}],
 "launch": {"buffer": 4, "bytes": 40, "seed": 0, "slot_bytes": 8},
 "failure": {"buffer": 1, "bytes": 48, "failed": 0, "site": 4, "index": 8, "extent": 16, "position": 24},
 "sites": [
   {"site": 1, "kind": "bounds", "message": "", "place": "blend (blend.cpp:6)"}]}
)json");
}

TEST(SavedKernel, RunsWhenBoundAsDescribed) {
  compile<blend>({.name = "blend", .debug_level = 2, .target = AppleTarget{}})
      .save_metal("blend.metal");
  const LibraryFunction function = Library::load("blend.metal").function("blend");
  struct Arguments {
    std::array<char, 24> before{};
    std::int64_t extent;
    std::int64_t stride;
    std::array<char, 16> between{};
    float weight;
  };
  struct LaunchRecord {
    std::uint64_t seed;
    std::array<std::uint32_t, 8> slot_bytes;
  };
  const auto run = [&](const Array<float>& out, std::int64_t extent) {
    const auto failure = zeros<std::int64_t>(6);
    call(function, {.threads = 4, .threadgroup_memory = 16},
         Arguments{.extent = extent, .stride = 2, .weight = 10}, failure, out,
         to_device({1.0F, 2.0F, 3.0F, 4.0F}), LaunchRecord{0, {16}});
    return failure.to_vector();
  };
  const auto out = zeros<float>(8);
  EXPECT_EQ(run(out, 4), std::vector<std::int64_t>(6));
  EXPECT_EQ(out.to_vector(), (std::vector<float>{40, 0, 30, 0, 20, 0, 10, 0}));
  EXPECT_EQ(run(out, 3), (std::vector<std::int64_t>{0x1'0000'0001, 3, 3, 3, 0, 0}));
}

void copy_first(View<int> to, View<const int> from) { to[0] = from[0]; }

TEST(SavedKernel, ArraysThatMayOverlapAreAddresses) {
  const Array<int> both(2);
  const std::string source =
      compile<copy_first>({.target = AppleTarget{}}, both.slice(0, 1), both).code(Stage::native);
  EXPECT_THAT(source,
              HasSubstr(R"({"name": "arg0", "offset": 16, "buffer": null, "written": true})"));
  EXPECT_THAT(source,
              HasSubstr(R"({"name": "arg1", "offset": 40, "type": "ulong", "role": "address"})"));
}

TEST(SavedKernel, ANameStaysText) {
  const auto kernel =
      compile<copy_first>({.name = "2 \"x\"\n#error \xff\\", .target = AppleTarget{}});
  const std::string source = kernel.code(Stage::native);
  EXPECT_THAT(source, HasSubstr("\"kernel\": \"2 \\\"x\\\"\\n#error \xef\xbf\xbd\\\\\","));
  EXPECT_THAT(source, HasSubstr(R"("function": "kernel_2__x___error___",)"));
  EXPECT_EQ(Library::from_metal(source).functions().at(0).name(), "kernel_2__x___error___");
}

TEST(SavedKernel, NeedsAnAppleTargetAndAFolder) {
  std::ofstream("kept.metal") << "kept";
  EXPECT_TRUE(throws<Error>([] { compile<copy_first>().save_metal("kept.metal"); },
                            {"kept.metal", "AppleTarget"}));
  EXPECT_EQ(contents_of("kept.metal"), "kept");
  EXPECT_TRUE(throws<Error>(
      [] { compile<copy_first>({.target = AppleTarget{}}).save_metal("missing/a.metal"); },
      {"missing/a.metal", "No such file"}));
}

}  // namespace
}  // namespace ingot::test
