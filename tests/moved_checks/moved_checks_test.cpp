// Checks are hoisted out of loops, merged, and tested several trips ahead. None of that may show.

#include <algorithm>
#include <atomic>

#include "moved_checks/model.hpp"

namespace ingot::test {
namespace {

constexpr auto dot = [](const auto& v, Index t, Bounds p) {
  int total = 0;
  for (int k = p.first; k < p.last; ++k) {
    total += v.a[add(k, p.shift)];
    total += 3 * v.b[add(add(k, p.shift), 1)];
  }
  v.out(t, 0) = total;
};

TEST(Loops, FailOnTheirFirstMiddleOrLastTripOrMakeNone) { expect_as_on_host(dot); }
TEST(Loops, MayGoThroughViewsWithStrides) { expect_as_on_host(dot, {.stride = -3}); }
TEST(Loops, MayHaveIndicesThatWrapRound) { expect_as_on_host(dot, {.wraps = true}); }

TEST(Loops, MayHaveCountersThatWrapRound) {
  expect_as_on_host(
      [](const auto& v, Index t, Bounds p) {
        for (int k = p.first; k <= p.last; k = add(k, 3)) v.out(t, 0) += v.a[add(k, p.shift)];
        for (int k = p.last; k > p.first; k = add(k, -2)) v.out(t, 1) += v.b[add(k, p.shift)];
      },
      {.wraps = true});
}

TEST(Loops, MayCountInUnsignedAndNarrowTypes) {
  expect_as_on_host(
      [](const auto& v, Index t, Bounds p) {
        const unsigned shift = p.shift;
        const unsigned last = p.last;
        for (unsigned k = p.first; k < last; k += 2) v.out(t, 0) += v.a[k + shift];
        const auto end = static_cast<std::uint8_t>(add(p.first, 9));
        for (auto k = static_cast<std::uint8_t>(p.first); k != end; ++k)
          v.out(t, 1) += v.b[static_cast<std::uint8_t>(k + shift)];
      },
      {.wraps = true});
}

TEST(Loops, MayGoRoundARing) {
  const auto values = tabulate(300, [](Index i) { return static_cast<int>(i * i); });
  const auto sum = [](const auto& ring, int trips) {
    int total = 0;
    for (int k = 0; k < trips; ++k) total += ring[static_cast<std::uint8_t>(k + 3)];
    return total;
  };
  const auto out = zeros<int>(600);
  parallel_for(out.size(), [=, ring = to_device(values)](int t) { out[t] = sum(ring, t); });
  EXPECT_EQ(out.to_vector(),
            tabulate(out.size(), [&](Index t) { return sum(values, static_cast<int>(t)); }));
}

TEST(Loops, MayStepDownOrByAVariable) {
  expect_as_on_host([](const auto& v, Index t, Bounds p) {
    for (Index k = p.last; k >= p.first; --k) v.out(t, k) = v.a[k + p.shift];
    for (int k = p.first; k < p.last; k += p.step) v.out(t, k) += v.b[k - 1];
    for (int k = 0; k < p.last; ++k) v.out(t, 0) += v.at[50 + p.shift + (k * (p.step - 2))];
  });
}

TEST(Loops, FailWhereAProductOverflows) {
  expect_as_on_host([](const auto& v, Index t, Bounds p) {
    // Both ends are in bounds, and the trips between them are not.
    const int trips = p.shift < 0 ? 5 : 1;
    for (int k = 0; k < trips + (p.step / 4); ++k) v.out(t, k) = v.a[times(k, 1 << 30)];
    const std::uint64_t step = p.last > 30 ? std::uint64_t{1} << 62U : 1;
    for (std::uint64_t k = 0; k < 5U + (p.step / 4); ++k) v.out(t, k) += v.b[k * step];
  });
}

TEST(Loops, MayEndBeforeTheyWouldFail) {
  expect_as_on_host([](const auto& v, Index t, Bounds p) {
    for (int k = p.first; k < 1000 * p.step; ++k) {
      if (v.a[k] > 80) break;
      v.out(t, k) = v.b[k + p.shift];
    }
    int k = p.last;
    while (v.at[k] < 70) ++k;
    v.out(t, 0) = k;
  });
}

TEST(Loops, MayGuardTheirOwnAccesses) {
  expect_as_on_host([](const auto& v, Index t, Bounds p) {
    int total = 0;
    for (int k = p.first - 12; k < p.last + 100; ++k) {
      if (k >= 0 && k < p.last) total += v.a[k + p.shift];
      if (k > p.first) total += v.b[(k - p.first) / 2];
      if (p.shift > 50) total += v.at[k];
      total += v.at[std::clamp(k, 0, std::max(p.last, 0))];
    }
    for (int k = 0; k < p.last; ++k) {
      if (v.a[k] > 90) v.out(t, k + p.shift) = total;
    }
    v.out(t, 0) = total;
  });
}

TEST(Loops, MayBeNested) {
  expect_as_on_host([](const auto& v, Index t, Bounds p) {
    for (int y = 0; y < p.last; ++y) {
      for (int x = -p.step; x <= p.step; ++x) {
        v.out(t, 0) += v.grid(y + p.shift, p.first + x + 1);
        v.out(t, 1) += v.a[(y * p.step) + x + 3];
      }
    }
    for (int y = p.first; y < p.last; ++y) {
      for (int x = 0; x <= y; ++x) v.out(t, x) += v.b[y - x + p.shift];
    }
  });
}

TEST(Loops, MakeTheStoresAndAtomicsBeforeAFailureAndNoneAfter) {
  expect_as_on_host([](const auto& v, Index t, Bounds p) {
    for (int k = p.first; k < p.last; ++k) {
      v.out(t, k) = k;
      const int value = v.a[k + p.shift];
      std::atomic_ref(v.out(t, 0)).fetch_add(value, std::memory_order_relaxed);
      v.out(t, k) += v.b[v.at[k]];
    }
  });
}

constexpr auto gather = [](const auto& v, Index t, Bounds p) {
  int total = 0;
  for (int k = p.first; k < p.last; ++k) {
    const int weight = v.a[k];
    total += weight * v.b[v.at[k]];
  }
  v.out(t, 0) = total;
};

TEST(LoadedIndices, FailInTheirTurn) { expect_as_on_host(gather); }
TEST(LoadedIndices, MayComeFromViewsWithStrides) { expect_as_on_host(gather, {.stride = 2}); }

TEST(LoadedIndices, MayBeSkippedOrLeadToOthers) {
  expect_as_on_host([](const auto& v, Index t, Bounds p) {
    int total = 0;
    for (int k = p.first; k < p.last; ++k) {
      if (const int j = v.at[k]; j >= 0) total += v.a[v.b[j]];
    }
    for (int k = 0, j = p.first; k < p.last; ++k) j = v.at[j], total += j;
    v.out(t, 0) = total;
  });
}

TEST(LoadedIndices, MayHaveJustBeenStored) {
  expect_as_on_host([](const auto& v, Index t, Bounds p) {
    v.out(t, p.first) = 0;
    for (int k = p.first; k < p.last; ++k) {
      const int next = v.at[v.out(t, k)];
      v.out(t, k + p.step) = v.out(t, k + 1) = next;
    }
  });
}

constexpr auto window = [](const auto& v, Index t, Bounds p) {
  const int i = add(p.last, p.shift);
  int total = v.a[add(i, 1)];
  v.out(t, 0) = total;
  total += v.a[add(i, 4)];
  total += v.a[i];
  if (p.step > 1) total += v.b[add(i, 2)], total += v.b[add(i, 3)];
  v.out(t, 1) = total;
  total += v.a[add(i, 2)];
  v.out(t, 2) = total;
};

TEST(Neighbours, FailInTheirOrder) { expect_as_on_host(window); }
TEST(Neighbours, MayWrapRound) { expect_as_on_host(window, {.wraps = true}); }

TEST(Neighbours, MayLieInAGrid) {
  expect_as_on_host([](const auto& v, Index t, Bounds p) {
    for (int y = -1; y <= 1; ++y) {
      for (int x = 0; x < 3; ++x) v.out(t, 0) += v.grid(p.first + y, p.last + p.shift + x);
    }
  });
}

constexpr auto corners = [](const auto& v, Index t, Bounds p) {
  for (int k = 0; k < 3; ++k) v.out(t, k) = v.b[v.at[p.first + p.shift + k]];
};

TEST(Neighbours, MayBeLoadedIndices) { expect_as_on_host(corners); }

// On a GPU, each thread of these takes several indices.
TEST(LargeRanges, FailAsSmallOnesDo) {
  expect_as_on_host(window, {.threads = 1 << 20, .rounds = 2});
  expect_as_on_host(corners, {.threads = 1 << 20, .rounds = 2});
}

/// Thread `t` sums `width` elements from `t * width` on, and meets the others after each.
template <bool shuffles>
void sum_together(View<int> out, View<const int> in, int width) {
  const int t = thread_position_in_grid().x;
  int total = 0;
  for (int k = 0; k < width; ++k) {
    // Only the last thread would pass the end, and it stops short.
    if (in[t] >= k) total += in[(t * width) + k];
    if constexpr (shuffles) {
      total = simd_shuffle_xor(total, 1);
    } else {
      out[t] = total;
      threadgroup_barrier(mem_flags::device);
      total = out[t ^ 33];
      threadgroup_barrier(mem_flags::device);
    }
  }
  out[t] = total;
}

template <bool shuffles>
void expect_threads_to_meet() {
  constexpr int threads = 64;
  constexpr int width = 11;
  std::vector<int> in = tabulate((threads * width) - 3, [](int i) { return i % 13; });
  in[threads - 1] = width - 4;
  std::vector<int> totals(threads);
  for (int k = 0; k < width; ++k) {
    for (int t = 0; t < threads; ++t) totals[t] += in[t] >= k ? in[(t * width) + k] : 0;
    totals = tabulate(threads, [&](Index t) { return totals[t ^ (shuffles ? 1 : 33)]; });
  }
  const auto out = zeros<int>(threads);
  launch<sum_together<shuffles>>({.threads = threads}, out, to_device(in), width);
  EXPECT_EQ(out.to_vector(), totals);

  ++in[threads - 1];
  EXPECT_TRUE(throws<KernelException>(
      [&] { launch<sum_together<shuffles>>({.threads = threads}, out, to_device(in), width); },
      {"701"}));
}

TEST(Loops, MayReadBytesFromAnyAddress) {
  const auto text = tabulate(200, [](Index i) { return static_cast<char>(i * 37); });
  const auto hash = [](Index i, const auto& bytes) {
    unsigned total = 0;
    for (Index k = i % 8; k < 200 - (i / 8); ++k) total = (total * 31) + bytes[k];
    return total;
  };
  const Array<unsigned> out(1600);
  parallel_for(1600, [=, bytes = to_device(text)](Index i) { out[i] = hash(i, bytes); });
  EXPECT_EQ(out.to_vector(), tabulate(1600, [&](Index i) { return hash(i, text); }));
}

TEST(Loops, MayHoldBarriers) { expect_threads_to_meet<false>(); }
TEST(Loops, MayHoldShuffles) { expect_threads_to_meet<true>(); }

}  // namespace
}  // namespace ingot::test
