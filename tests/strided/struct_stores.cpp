// On the CPU, a thread's stores that fill its stride become one interleaved store.

#include <cstdint>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

/// `write(row, i)` gets the `width` elements of thread `i`, which start as -1.
template <class T, Index width>
void check(auto write) {
  constexpr Index threads = 1003;
  std::vector<T> wanted((threads + 1) * width, -1);
  const Array<T> out = to_device(wanted);
  parallel_for(threads, [=, data = out.data()](Index i) { write(data + (i * width), i); });
  for (Index i = 0; i < threads; ++i) write(&wanted[i * width], i);
  EXPECT_EQ(out.to_vector(), wanted);
}

TEST(StructStores, InAnyOrder) {
  check<int, 3>([](int* row, Index i) {
    row[2] = i;
    row[0] = 7;
    row[1] = i * i;
  });
  check<std::int16_t, 8>([](std::int16_t* row, Index i) {
    for (int k = 0; k < 8; ++k) row[k] = i + k;
  });
}

TEST(StructStores, OnlyInActiveThreads) {
  check<double, 2>([](double* row, Index i) {
    if (i % 3 == 0) return;
    row[0] = i;
    row[1] = -i;
  });
}

TEST(StructStores, OfMixedTypes) {
  check<int, 2>([](int* row, Index i) {
    const auto real = static_cast<float>(i);
    __builtin_memcpy(row, &real, sizeof(real));
    row[1] = i;
  });
}

TEST(StructStores, LeaveGapsAlone) {
  check<int, 4>([](int* row, Index i) {
    row[0] = i;
    row[1] = i + 1;
    row[3] = i + 3;
  });
}

TEST(StructStores, OfNarrowFieldsThatSomeThreadsLoad) {
  const auto write = [](auto* row, Index i) {
    if (i % 5 < 2) row[0] = row[2] + i % 100;
  };
  check<std::int8_t, 3>(write);
  check<std::int16_t, 4>(write);
}

TEST(StructStores, AreSeenByALoadBetweenThem) {
  check<int, 2>([](int* row, Index i) {
    row[0] = i;
    row[1] = row[i % 2] + 5;
  });
}

}  // namespace
}  // namespace ingot::test
