#include <atomic>
#include <initializer_list>
#include <string_view>

#include "cooperative/per_thread.hpp"

namespace ingot::test {
namespace {

/// Launches `kernel(cell, number)`, where the compiler does not know `number`.
template <class E = CompileError, class Kernel>
testing::AssertionResult refused(Kernel kernel, std::initializer_list<std::string_view> phrases,
                                 int number = 2) {
  const auto cell = zeros<int>(1);
  return throws<E>([&] { launch({.threads = 32}, kernel, cell.data(), number); }, phrases);
}

TEST(Refusal, ValuesOutsideTheirEnum) {
  EXPECT_TRUE(refused([](int* p, int) { atomic_fetch_add_explicit(p, 1, std::memory_order{9}); },
                      {"relaxed, acquire, release, acq_rel or seq_cst"}));
  EXPECT_TRUE(refused([](int*, int) { threadgroup_barrier(mem_flags::device, thread_scope{9}); },
                      {"thread, simdgroup, threadgroup or device"}));
}

TEST(Refusal, TheHostRefusesTheSameOrders) {
  int cell = 0;
  EXPECT_TRUE(throws<Error>([&] { atomic_store_explicit(&cell, 1, std::memory_order{9}); },
                            {"relaxed, acquire, release, acq_rel or seq_cst"}));
  EXPECT_EQ(cell, 0);
}

TEST(Refusal, ArgumentsThatMustBeConstants) {
  EXPECT_TRUE(refused([](int*, int n) { threadgroup_barrier(static_cast<mem_flags>(n)); },
                      {"flags must be a constant"}));
  EXPECT_TRUE(refused(
      [](int*, int n) { simdgroup_barrier(mem_flags::device, static_cast<thread_scope>(n)); },
      {"scope must be a constant"}));
  EXPECT_TRUE(
      refused([](int*, int n) { atomic_thread_fence(mem_flags::device, std::memory_order{n}); },
              {"order must be a constant"}));
  EXPECT_TRUE(refused([](int* p, int n) { atomic_fetch_add_explicit(p, 1, std::memory_order{n}); },
                      {"order must be a constant"}));
  EXPECT_TRUE(refused(
      [](int* p, int n) {
        atomic_store_explicit(p, 1, std::memory_order_release, static_cast<mem_flags>(n));
      },
      {"flags must be a constant"}));
}

TEST(Refusal, ASpecializedArgumentIsAConstant) {
  const auto cell = zeros<int>(1);
  const auto add = [=](std::memory_order order) {
    atomic_fetch_add_explicit(cell.data(), 1, order);
  };
  launch({.threads = 32}, add, specialize(std::memory_order_acq_rel));
  EXPECT_EQ(cell.to_vector()[0], 32);
}

TEST(Refusal, AConstantModuloThatIsNotAllowed) {
  EXPECT_TRUE(refused([](int* p, int n) { *p = simd_shuffle_and_fill_down(n, n, 1, 3); },
                      {"2, 4, 8, 16 or 32"}));
  EXPECT_TRUE(refused([](int* p, int n) { *p = simd_shuffle_and_fill_up(n, n, 1, 64); },
                      {"2, 4, 8, 16 or 32"}));
  EXPECT_TRUE(
      refused([](int* p, int n) { *p = quad_shuffle_and_fill_up(n, n, 1, 8); }, {"2 or 4"}));
}

TEST(Refusal, ARunTimeModuloThatIsNotAllowed) {
  for (const int modulo : {-2, 0, 1, 6, 64}) {
    EXPECT_TRUE(
        refused<KernelException>([](int* p, int n) { *p = simd_shuffle_and_fill_up(1, 2, 1, n); },
                                 {"2, 4, 8, 16 or 32"}, modulo));
  }
  EXPECT_TRUE(refused<KernelException>(
      [](int* p, int n) { *p = quad_shuffle_and_fill_down(1, 2, 1, n); }, {"2 or 4"}, 8));
}

TEST(Refusal, ParallelForHasNoGroups) {
  const auto out = zeros<int>(8);
  EXPECT_TRUE(throws<CompileError>([&] { parallel_for(8, [=](Index i) { out[i] = simd_sum(1); }); },
                                   {"parallel_for"}));
  EXPECT_TRUE(throws<CompileError>([] { parallel_for(8, [](Index) { threadgroup_barrier(); }); },
                                   {"parallel_for"}));
}

TEST(Refusal, KernelFunctionsThrowOnTheHost) {
  EXPECT_TRUE(throws<Error>([] { simd_sum(1); }, {"kernel"}));
  EXPECT_TRUE(throws<Error>([] { threadgroup_barrier(); }, {"kernel"}));
  EXPECT_TRUE(throws<Error>([] { thread_rand(); }, {"kernel"}));
}

}  // namespace
}  // namespace ingot::test
