// What threads do together: atomics, SIMD-groups, quad-groups and SIMD-group matrices.

#include <algorithm>
#include <bit>
#include <functional>

#include "probe.hpp"
#include "support/expect.hpp"

namespace ingot::test {
namespace {

TEST(MetalAtomics, EveryThreadCounts) {
  const Library library = metal(R"(
    kernel void count(device atomic_int* ints, volatile device atomic<float>* real,
                      device atomic_ulong* wide, uint i [[thread_position_in_grid]],
                      uint local [[thread_index_in_threadgroup]]) {
      constexpr memory_order order = memory_order_relaxed;
      threadgroup atomic_uint in_group;
      if (local == 0) atomic_store_explicit(&in_group, 0, order);
      threadgroup_barrier(mem_flags::mem_threadgroup);
      atomic_fetch_add_explicit(&in_group, 2, order);
      threadgroup_barrier(mem_flags::mem_threadgroup);
      atomic_fetch_max_explicit(ints, atomic_load_explicit(&in_group, order), order);
      atomic_fetch_sub_explicit(ints + 1, 1, order);
      atomic_fetch_min_explicit(ints + 2, -int(i), order);
      atomic_fetch_or_explicit(ints + 3, 1 << i % 8, order);
      atomic_fetch_xor_explicit(ints + 4, i + 1, order);
      if (i == 3) atomic_exchange_explicit(ints + 5, 0xff, memory_order_acq_rel, mem_flags::mem_device);
      if (i == 3) atomic_fetch_and_explicit(ints + 5, 0x1f0, order);
      int seen = 0;
      while (!atomic_compare_exchange_weak_explicit(ints + 6, &seen, seen + 3, order, order)) {}
      atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst, thread_scope_device);
      atomic_fetch_add_explicit(real, 0.5f, order);
      atomic_max_explicit(wide, ulong(i) << 32, order);
    })");
  const auto ints = zeros<int>(7);
  const auto real = zeros<float>(1);
  const auto wide = zeros<std::uint64_t>(1);
  call(library.function("count"), {.groups = 4, .threads = 64}, ints, real, wide);
  EXPECT_EQ(ints.to_vector(), (std::vector<int>{128, -256, -255, 255, 256, 0xf0, 768}));
  EXPECT_EQ(real.to_vector()[0], 128);
  EXPECT_EQ(wide.to_vector()[0], std::uint64_t{255} << 32U);
}

int value_of(int thread) { return 1 + thread * 7 % 13; }

/// A run of threads as one of them sees it.
struct Lanes {
  int first;
  int width;
  int own;
  std::vector<int> active;

  [[nodiscard]] int from(int lane) const {
    return value_of(first + (std::ranges::count(active, lane) > 0 ? lane : own));
  }
  [[nodiscard]] int fold(int end, int total, const std::function<int(int, int)>& op) const {
    for (const int lane : active) total = lane < end ? op(total, from(lane)) : total;
    return total;
  }
  [[nodiscard]] int bits(bool only_odd) const {
    int mask = 0;
    for (const int lane : active) mask |= !only_odd || from(lane) % 2 == 1 ? 1 << lane : 0;
    return mask;
  }
};

struct Collective {
  std::string expression;  ///< Of `x`, with `G` for `simd` or `quad`.
  int (*expected)(const Lanes&);
  bool needs_all = false;
};

int signed_product(int total, int x) { return x % 2 == 1 ? -total : total; }

const Collective collectives[] = {
    {"G(shuffle)(x, 2)", [](const Lanes& l) { return l.from(2); }},
    {"G(broadcast)(half3(x), 3).z", [](const Lanes& l) { return l.from(3); }},
    {"G(broadcast_first)(char(x))", [](const Lanes& l) { return l.from(l.active[0]); }},
    {"G(shuffle_xor)(float2(0, x), 1).y", [](const Lanes& l) { return l.from(l.own ^ 1); }},
    {"G(shuffle_up)(long(x) << 32, 2) >> 32", [](const Lanes& l) { return l.from(l.own - 2); }},
    {"G(shuffle_down)(x, 3)", [](const Lanes& l) { return l.from(l.own + 3); }},
    {"G(shuffle_rotate_down)(x, 3)", [](const Lanes& l) { return l.from((l.own + 3) % l.width); }},
    {"G(shuffle_rotate_up)(x, 1)",
     [](const Lanes& l) { return l.from((l.own - 1) & (l.width - 1)); }},
    {"G(shuffle_and_fill_up)(x, -x, 1)",
     [](const Lanes& l) { return l.own == 0 ? -l.from(l.width - 1) : l.from(l.own - 1); }, true},
    {"G(shuffle_and_fill_down)(x, -x, 1, 2)",
     [](const Lanes& l) { return l.own % 2 == 1 ? -l.from(l.own - 1) : l.from(l.own + 1); }, true},
    {"G(sum)(float4(x)).w", [](const Lanes& l) { return l.fold(32, 0, std::plus{}); }},
    {"G(product)(x % 2 ? -1 : 1)", [](const Lanes& l) { return l.fold(32, 1, signed_product); }},
    {"G(min)(half(x))", [](const Lanes& l) { return l.fold(32, 99, std::ranges::min); }},
    {"G(max)(x)", [](const Lanes& l) { return l.fold(32, 0, std::ranges::max); }},
    {"G(and)(x + 16)", [](const Lanes& l) { return 16 + l.fold(32, 15, std::bit_and{}); }},
    {"G(or)(x)", [](const Lanes& l) { return l.fold(32, 0, std::bit_or{}); }},
    {"G(xor)(x)", [](const Lanes& l) { return l.fold(32, 0, std::bit_xor{}); }},
    {"G(prefix_inclusive_sum)(x)",
     [](const Lanes& l) { return l.fold(l.own + 1, 0, std::plus{}); }},
    {"G(prefix_exclusive_sum)(float(x))",
     [](const Lanes& l) { return l.fold(l.own, 0, std::plus{}); }},
    {"G(prefix_inclusive_product)(x % 2 ? -1 : 1)",
     [](const Lanes& l) { return l.fold(l.own + 1, 1, signed_product); }},
    {"G(prefix_exclusive_product)(x % 2 ? -1 : 1)",
     [](const Lanes& l) { return l.fold(l.own, 1, signed_product); }},
    {"G(vote)::vote_t(G(ballot)(x % 2))", [](const Lanes& l) { return l.bits(true); }},
    {"G(vote)::vote_t(G(active_threads_mask)())", [](const Lanes& l) { return l.bits(false); }},
    {"G(ballot)(true).all()",
     [](const Lanes& l) -> int { return std::ssize(l.active) == l.width; }},
    {"G(all)(x % 2)", [](const Lanes& l) -> int { return l.bits(true) == l.bits(false); }},
    {"G(any)(x % 2)", [](const Lanes& l) -> int { return l.bits(true) != 0; }},
    {"G(is_first)()", [](const Lanes& l) -> int { return l.own == l.active[0]; }},
};

class MetalGroups : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Width, MetalGroups, testing::Values(32, 4));

// The first SIMD-group is whole. The second lacks threads, and some of the others have returned.
TEST_P(MetalGroups, AgreeWithAHostLoop) {
  constexpr int threads = 54;
  const auto takes_part = [](int thread) {
    return thread < 32 || (thread < threads && thread % 5 != 2);
  };
  const int width = GetParam();
  std::string text = R"(kernel void run(device int* out, uint i [[thread_position_in_grid]]) {
    if (i >= 32 && i % 5 == 2) return;
    const int x = 1 + i * 7 % 13;)";
  for (const Collective& collective : collectives) {
    text += "out[i] = " + collective.expression + "; out += 64;\n";
  }
  const auto out = zeros<int>(64 * std::size(collectives));
  const MetalOptions options{
      .defines = {width == 32 ? "G(name)=simd_##name" : "G(name)=quad_##name"}};
  call(metal(text + "}", options).function("run"), {.groups = 1, .threads = threads}, out);

  const std::vector<int> got = out.to_vector();
  for (int thread = 0; thread < threads; ++thread) {
    if (!takes_part(thread)) continue;
    Lanes lanes{thread / width * width, width, thread % width, {}};
    for (int lane = 0; lane < width; ++lane) {
      if (takes_part(lanes.first + lane)) lanes.active.push_back(lane);
    }
    for (std::size_t i = 0; i < std::size(collectives); ++i) {
      if (collectives[i].needs_all && thread >= 32) continue;
      ASSERT_EQ(got[64 * i + thread], collectives[i].expected(lanes))
          << collectives[i].expression << " in thread " << thread;
    }
  }
}

constexpr const char* product_source = R"(
  template <class T> kernel void product(device float* out, device const float* in,
                                         uint lane [[thread_index_in_simdgroup]]) {
    threadgroup T tile[16 * 16];
    for (uint i = lane; i < 16 * 16; i += 32) tile[i] = T(in[i]);
    simdgroup_barrier(mem_flags::mem_threadgroup);
    simdgroup_matrix<T, 8, 8> a, b, twice;
    simdgroup_load(a, tile, 16, ulong2(8, 1));
    simdgroup_load(b, tile, 16, ulong2(2, 3), true);
    simdgroup_multiply(twice, a, simdgroup_matrix<T, 8, 8>(2));
    simdgroup_float8x8 sum = make_filled_simdgroup_matrix<float, 8>(0.5f);
    simdgroup_multiply_accumulate(sum, twice, b, sum);
    simdgroup_store(sum * simdgroup_float8x8(1), out);
    #ifdef ELEMENTS
    reinterpret_cast<device float2*>(out + 64)[lane] = reinterpret_cast<thread float2&>(sum.thread_elements());
    #endif
  }
  template [[host_name("float")]] kernel decltype(product<float>) product<float>;
  template [[host_name("half")]] kernel decltype(product<half>) product<half>;
  template [[host_name("bfloat")]] kernel decltype(product<bfloat>) product<bfloat>;)";

float input_at(Index i) { return static_cast<float>(i * 11 % 17 - 8); }

float product_at(Index row, Index column) {
  float sum = 0.5F;
  for (Index k = 0; k < 8; ++k) {
    sum += 2 * input_at((1 + row) * 16 + 8 + k) * input_at((3 + column) * 16 + 2 + k);
  }
  return sum;
}

void expect_products(const Library& library, const std::vector<float>& expected) {
  for (const char* type : {"float", "half", "bfloat"}) {
    const auto out = zeros<float>(expected.size());
    call(library.function(type), {.groups = 1, .threads = 32}, out,
         to_device(tabulate(256, input_at)));
    EXPECT_EQ(out.to_vector(), expected) << type;
  }
}

TEST(MetalSimdgroupMatrices, Multiply) {
  expect_products(metal(product_source),
                  tabulate(64, [](Index i) { return product_at(i / 8, i % 8); }));
}

TEST(MetalSimdgroupMatrices, LanesHoldTheElementsThatTheyDoOnApplesGpus) {
  const auto expected = [](Index i) {
    if (i < 64) return product_at(i / 8, i % 8);
    const Index lane = (i - 64) / 2;
    return product_at(lane / 16 * 4 + lane / 2 % 4, lane / 8 % 2 * 4 + lane % 2 * 2 + i % 2);
  };
  expect_products(metal(product_source, {.defines = {"ELEMENTS"}}), tabulate(128, expected));
}

}  // namespace
}  // namespace ingot::test
