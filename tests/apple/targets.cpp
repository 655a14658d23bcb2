// Apple targets, what a kernel can ask about them, and what they refuse.

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <string>

#include <gmock/gmock.h>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

using testing::HasSubstr;
using testing::Not;

template <auto kernel>
std::string exported(const AppleTarget& target = {}) {
  return compile<kernel>({.target = target}).code(Stage::native);
}

template <auto kernel>
testing::AssertionResult refused(const AppleTarget& target,
                                 std::initializer_list<std::string_view> phrases) {
  return throws<CompileError>([&] { compile<kernel>({.target = target}); }, phrases);
}

std::string at_line(int line) { return "targets.cpp:" + std::to_string(line) + ")"; }

void ask(int* answer) {
  const auto digits = [](Version version) { return (version.major * 10) + version.minor; };
  *answer = (digits(metal_version()) * 1000) + (digits(air_version()) * 10) + apple_family() % 10;
}

TEST(AppleTarget, FillsInWhatIsLeftOut) {
  const auto expect = [](const AppleTarget& target, const char* whole, const std::string& answer) {
    const std::string source = exported<ask>(target);
    EXPECT_THAT(source, HasSubstr(whole));
    EXPECT_THAT(source, HasSubstr("*arg0 = " + answer + "u;"));
  };
  expect({}, "Metal 4.1 (macOS 27.0, AIR 2.9, Apple10)", "41290");
  expect({.macos = {15, 4}, .family = 7}, "Metal 3.2 (macOS 15.4, AIR 2.7, Apple7)", "32277");
  expect({.macos = {16, 1}}, "Metal 4.0 (macOS 26.1, AIR 2.8, Apple10)", "40280");
  expect({.macos = {15}, .metal = {4, 0}}, "Metal 4.0 (macOS 26.0, AIR 2.8, Apple10)", "40280");
  expect({.macos = {26}, .metal = {3, 1}}, "Metal 3.1 (macOS 26.0, AIR 2.8, Apple10)", "31280");
  expect({.metal = {3, 1}, .air = {2, 6}}, "Metal 3.1 (macOS 27.0, AIR 2.6, Apple10)", "31260");
  expect({.air = {2, 7}}, "Metal 3.2 (macOS 27.0, AIR 2.7, Apple10)", "32270");
}

TEST(AppleTarget, MustExist) {
  EXPECT_TRUE(refused<ask>({.macos = {14, 7}}, {"macOS 14.7", "15 or later"}));
  EXPECT_TRUE(refused<ask>({.metal = {3, 5}}, {"Metal 3.5", "3.2, 4.0 or 4.1"}));
  EXPECT_TRUE(refused<ask>({.metal = {4, 0}, .air = {2, 7}}, {"AIR 2.7", "from 2.8"}));
  EXPECT_TRUE(refused<ask>({.air = {2, 4}}, {"AIR 2.4", "from 2.5"}));
  EXPECT_TRUE(refused<ask>({.family = 6}, {"Apple6", "from 7"}));
}

TEST(AppleTarget, OtherDevicesHaveNoFamilyAndTheNewestVersions) {
  const auto answer = zeros<int>(1);
  launch<ask>({}, answer.data());
  EXPECT_EQ(answer.to_vector()[0], 41290);
  EXPECT_EQ(apple_family(), 0);
}

TEST(AppleTarget, CannotBeLaunched) {
  const auto answer = zeros<int>(1);
  const CompileOptions options{.target = AppleTarget{}};
  const auto kernel = compile<ask>(options);
  EXPECT_EQ(kernel.native_handle(), nullptr);
  EXPECT_THAT(kernel.explain(), HasSubstr("Metal 4.1"));
  EXPECT_TRUE(throws<LaunchError>([&] { kernel({}, answer.data()); }, {"compiled for Metal 4.1"}));
  EXPECT_TRUE(throws<LaunchError>([&] { launch<ask>({.options = options}, answer.data()); },
                                  {"compiled for Metal 4.1"}));
}

void guarded(View<float> x) {
  if (apple_family() == 0) x[0] = static_cast<float>(std::exp(static_cast<double>(x[0])));
  if (metal_version() > Version{4, 1}) std::fclose(stdin);
  if (air_version() >= Version{2, 7})
    atomic_thread_fence(mem_flags::device, std::memory_order_acquire);
}

TEST(AppleTarget, ABranchOnItIsGoneBeforeValidation) {
  EXPECT_THAT(exported<guarded>(), HasSubstr("atomic_thread_fence("));
  EXPECT_THAT(exported<guarded>({.metal = {3, 1}, .air = {2, 6}}),
              Not(HasSubstr("atomic_thread_fence(")));
  EXPECT_THAT(compile<guarded>().code(Stage::specialized), HasSubstr("double"));
}

constexpr int tenth_line = __LINE__ + 1;
void tenth(View<float> x) { x[0] = static_cast<float>(x[0] * 0.1); }

constexpr int print_line = __LINE__ + 1;
void print_first(View<int> x) { std::printf("%d\n", x[0]); }

TEST(AppleRefusal, DoubleAndPrinting) {
  EXPECT_TRUE(refused<tenth>({}, {"double", "no Apple target", at_line(tenth_line), "Use float"}));
  EXPECT_TRUE(refused<print_first>({}, {"printing", at_line(print_line), "apple_family()"}));
}

constexpr int tile_line = __LINE__ + 3;
template <Index count>
void stage(View<float> x) {
  const auto tile = threadgroup_array<float, count>();
  tile[thread_index_in_threadgroup()] = x[0];
  threadgroup_barrier(mem_flags::threadgroup);
  x[1] = tile[1];
}

TEST(AppleRefusal, LargeGroups) {
  EXPECT_THAT(exported<stage<8192>>(), HasSubstr("threadgroup f32 shared0[8192];"));
  EXPECT_TRUE(
      refused<stage<8196>>({}, {"32784 bytes", "32 KiB", "no Apple target", at_line(tile_line)}));
  const auto with = [](const CompileOptions& options) {
    return compile<ask>(options).code(Stage::native);
  };
  EXPECT_TRUE(throws<CompileError>([&] { with({.max_threads = 1025, .target = AppleTarget{}}); },
                                   {"max_threads is 1025", "1024"}));
  EXPECT_TRUE(throws<CompileError>(
      [&] { with({.required_threads = 64, .target = AppleTarget{.macos = {15}}}); },
      {"required_threads", "macOS 26"}));
  EXPECT_THAT(with({.required_threads = Dim3(8, 4), .target = AppleTarget{}}),
              HasSubstr("[[required_threads_per_threadgroup(8, 4, 1)]]"));
  EXPECT_THAT(with({.max_threads = 128, .target = AppleTarget{}}),
              HasSubstr("[[max_total_threads_per_threadgroup(128)]]"));
}

constexpr int long_line = __LINE__ + 1;
void long_max(std::uint64_t* cell) { atomic_max_explicit(cell, 5); }
void long_add(std::uint64_t* cell) { cell[1] = atomic_fetch_add_explicit(cell, 5); }
void long_both(std::uint64_t* cell) {
  atomic(*cell) += 1;
  long_max(cell);
}

TEST(AppleRefusal, LongAtomics) {
  EXPECT_THAT(exported<long_max>({.family = 8}),
              HasSubstr("atomic_max_explicit((device atomic_ulong*)"));
  EXPECT_TRUE(refused<long_both>({}, {"together with", at_line(long_line + 3)}));
  EXPECT_TRUE(refused<long_max>({.family = 7}, {"64-bit atomic", "Apple8", at_line(long_line)}));
  EXPECT_TRUE(refused<long_add>({}, {"64-bit atomic", "no Apple target", at_line(long_line + 1)}));
}

constexpr int order_line = __LINE__ + 1;
void publish(int* flag) { atomic_store_explicit(flag, 1, std::memory_order_release); }
void scoped() { threadgroup_barrier(mem_flags::device, thread_scope::device); }

TEST(AppleRefusal, OrdersAndScopesOnMetal31) {
  EXPECT_TRUE(refused<publish>({.metal = {3, 1}}, {"order", "Metal 3.2", at_line(order_line)}));
  EXPECT_TRUE(refused<scoped>({.metal = {3, 1}}, {"scope", "Metal 3.2", at_line(order_line + 1)}));
}

TEST(AppleTarget, OrdersAreFencesBeforeMetal41) {
  const std::string old = exported<publish>({.metal = {4, 0}});
  EXPECT_THAT(old, testing::ContainsRegex("atomic_thread_fence.*memory_order_seq_cst, "
                                          "thread_scope_device.*atomic_store_explicit.*_relaxed"));
  EXPECT_THAT(old, HasSubstr("coherent(device) device u32* arg0"));
  EXPECT_THAT(old, Not(HasSubstr("memory_order_release")));
  EXPECT_THAT(exported<publish>(), HasSubstr("1u, memory_order_release, mem_flags::mem_device"));
  EXPECT_THAT(exported<publish>(), Not(HasSubstr("atomic_thread_fence")));
}

constexpr int table_line = __LINE__ + 2;
void pointer_table(View<float> x, int which) {
  float* const places[] = {x.data(), threadgroup_array<float, 4>().data(), x.data() + 7};
  x[1] = *places[which];
}

constexpr int share_line = __LINE__ + 3;
void share_pointer(View<float> x) {
  const auto shared = threadgroup_array<float*, 1>();
  shared[0] = threadgroup_array<float, 4>().data();
  threadgroup_barrier(mem_flags::threadgroup);
  x[0] = *shared[0];
}

TEST(AppleRefusal, PointersOfUnknownKind) {
  EXPECT_TRUE(refused<share_pointer>({}, {"different kinds of memory", at_line(share_line)}));
  EXPECT_TRUE(refused<pointer_table>({}, {"different kinds of memory", at_line(table_line + 1)}));
}

}  // namespace
}  // namespace ingot::test
