// Allocating and freeing. The heap has 64 MiB here: see CMakeLists.txt.

#include <alloca.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "heap/as_on_host.hpp"

// NOLINTBEGIN(*-no-malloc,*-owning-memory,*-suspicious-realloc-usage,clang-analyzer-*)
namespace ingot::test {
namespace {

constexpr Index mebibyte = Index{1} << 20U;

bool is_aligned(const void* memory, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(memory) % bytes == 0;
}

struct alignas(256) Wide {
  Index value = 7;
};

TEST(Allocation, EveryFormOfNew) {
  expect_as_on_host([](Index i) {
    const auto* one = new Index(i);
    const auto* many = new (std::nothrow) int[i]();
    const auto* wide = new Wide[1 + (i % 3)];
    const auto* spare = new (std::nothrow) Wide;
    const char* absurd = new (std::nothrow) char[(Index{1} << 50U) + i];
    const Index sum = *one + (i > 0 ? many[i - 1] : 0) + wide[i % 3].value + spare->value +
                      Index{is_aligned(wide, 256) && is_aligned(spare, 256)};
    delete one;
    delete[] many;
    delete[] wide;
    delete spare;
    delete[] absurd;
    return sum;
  });
}

TEST(Allocation, TheFunctionsOfC) {
  expect_as_on_host([](Index i) {
    auto* values = static_cast<int*>(std::calloc(i + 1, sizeof(int)));
    values[i / 2] = 5;
    values = static_cast<int*>(std::realloc(values, (2 * i + 40) * sizeof(int)));
    values[(2 * i) + 39] = 3;
    auto* page = static_cast<int*>(std::aligned_alloc(4096, 4096));
    page[1023] = values[(2 * i) + 39] + int{is_aligned(page, 4096)};
    page = static_cast<int*>(std::realloc(page, 8192));
    const auto sum = digest(std::span(values, i + 1)) + page[1023];
    std::free(values);
    std::free(page);
    std::free(std::malloc(0));
    return sum;
  });
}

// NOLINTNEXTLINE(misc-no-recursion)
Index nested_arrays(Index depth) {
  auto* own = static_cast<Index*>(alloca((depth + 1) * sizeof(Index)));
  for (Index k = 0; k <= depth; ++k) own[k] = k * depth;
  return (depth > 0 ? nested_arrays(depth - 1) : 0) + own[depth / 2];
}

#pragma clang diagnostic ignored "-Wvla-cxx-extension"
TEST(Allocation, VariableArraysEndWithTheirScope) {
  expect_as_on_host([](Index i) {
    Index sum = nested_arrays(i % 10);
    for (Index round = 0; round < 100; ++round) {
      Index values[1000 + round];  // NOLINT(*-avoid-c-arrays)
      values[round] = i;
      values[999 + round] = round;
      sum += values[i % 2 == 0 ? round : 999 + round];
    }
    return sum;
  });
}

/// Keeps blocks of many sizes alive, and counts those that another allocation overwrote.
void churn(Index i, View<int> spoilt, int most_bytes, int rounds) {
  std::array<std::vector<char>, 4> kept;
  for (int k = 0; k < rounds; ++k) {
    std::vector<char>& bytes = kept[draw(i, k, 4)];
    const auto mark = static_cast<char>(i + bytes.size());
    if (!bytes.empty() && (bytes.front() != mark || bytes.back() != mark)) spoilt[0] = 1;
    const int size = 1 + draw(k, i, most_bytes);
    bytes = std::vector<char>(size, static_cast<char>(i + size));
  }
}

void churn_in(Index threads, int most_bytes, int rounds) {
  const auto spoilt = zeros<int>(1);
  parallel_for(threads, [=](Index i) { churn(i, spoilt, most_bytes, rounds); });
  EXPECT_EQ(spoilt.to_vector()[0], 0);
}

TEST(Reuse, ServesMillionsOfThreads) { churn_in(2'000'000, 16, 4); }

TEST(Reuse, ServesQueuesSideBySide) {
  const auto work = [on = device()] {
    set_device(on);
    for (int round = 0; round < 5; ++round) churn_in(1000, 2000, 20);
  };
  const std::jthread other(work);
  work();
}

/// Allocates a chain of blocks, and returns the last.
void** chain_of(Index count, Index bytes) {
  void** last = nullptr;
  for (Index k = 0; k < count; ++k) {
    auto** block = static_cast<void**>(std::malloc(bytes));
    *block = static_cast<void*>(std::exchange(last, block));
  }
  return last;
}

/// Each thread takes that many bytes in blocks of each size in turn, and frees them again.
void fill_with_sizes(Index threads, Index bytes, const std::vector<Index>& sizes) {
  const auto blocks = zeros<Index>(threads);
  parallel_for(threads, [=, each = to_device(sizes)](Index i) {
    for (const Index size : each) {
      for (void** block = chain_of(bytes / size, size); block != nullptr; ++blocks[i])
        std::free(static_cast<void*>(std::exchange(block, static_cast<void**>(*block))));
    }
  });
  Index expected = 0;
  for (const Index size : sizes) expected += bytes / size;
  EXPECT_EQ(blocks.to_vector(), std::vector(threads, expected));
}

TEST(Reuse, MergesAndSplitsFreeBlocks) {
  fill_with_sizes(1, 48 * mebibyte, {8192, 48 * mebibyte, 20'480, 3 * mebibyte, 4096});
  fill_with_sizes(64, mebibyte / 4, {4096, 8192, 1024, 65'536, 16'384, 131'072, 2048, 32'768});
}

void leak(View<Index> out, Index mebibytes) {
  parallel_for(mebibytes, [=](Index i) {
    auto* block = new Index[mebibyte / sizeof(Index)];
    block[i] = i;
    out[i] += block[i];
  });
}

TEST(Launches, FreeWhatTheyLeave) {
  const auto out = zeros<Index>(100);
  for (int round = 0; round < 3; ++round) leak(out, 50);
  CommandBuffer buffer;
  buffer.encode([&] {
    leak(out, 50);
    leak(out, 50);
  });
  buffer.replay(2).wait();
  EXPECT_EQ(out.to_vector()[49], 7 * 49);
}

TEST(Failures, AFullHeapSaysHowToEnlargeIt) {
  const auto out = zeros<Index>(100);
  try {
    leak(out, 100);
    synchronize();
    ADD_FAILURE() << "nothing was thrown";
  } catch (const KernelException& error) {
    EXPECT_EQ(error.kind(), FailureKind::memory);
  }
  EXPECT_TRUE(throws<KernelException>([&] { leak(out, 100); },
                                      {"heap is full", "INGOT_HEAP_SIZE", "1.0 MiB", "64.0 MiB"}));
  EXPECT_TRUE(throws<KernelException>(
      [&] {
        parallel_for(100'000, [](Index) {
          for (std::string text;;) text += "more";
        });
      },
      {"heap is full"}));
  leak(out, 50);
  synchronize();
}

TEST(Failures, NothrowGivesNull) {
  const auto granted = zeros<int>(1'000'000);
  parallel_for(granted.size(), [=](Index i) {
    const char* block = new (std::nothrow) char[1024];
    granted[i] = block != nullptr ? 1 : 0;
  });
  const Index blocks = std::ranges::count(granted.to_vector(), 1);
  EXPECT_GE(blocks * 1024, 56 * mebibyte);
  EXPECT_LE(blocks * 1024, 64 * mebibyte);
}

TEST(Failures, FreeingWhatIsNotAllocated) {
  const auto array = zeros<char>(64);
  const auto misuse = [=](int how) {
    parallel_for(1000, [=](Index /*i*/) {
      auto* block = static_cast<char*>(std::malloc(64));
      if (how == 0) std::free(block);
      std::free(how == 2 ? array.data() : block + (how == 1 ? 16 : 0));
    });
  };
  EXPECT_TRUE(throws<KernelException>([&] { misuse(0); }, {"frees memory twice"}));
  EXPECT_TRUE(throws<KernelException>([&] { misuse(1); }, {"did not get from new"}));
  EXPECT_TRUE(
      throws<KernelException>([&] { misuse(2); }, {"borrowed container cannot be resized"}));
  EXPECT_TRUE(throws<KernelException>([&] { launch({}, [=] { std::free(array.data()); }); },
                                      {"not the heap's"}));
  misuse(3);
  synchronize();
}

TEST(Sharing, AGroupPassesPointersThroughThreadgroupMemory) {
  const auto out = zeros<Index>(256);
  launch({.groups = 4, .threads = 64}, [=] {
    auto blocks = threadgroup_array<Index*, 64>();
    const Index own = thread_position_in_threadgroup().x;
    const Index i = thread_position_in_grid().x;
    blocks[own] = new Index(i);
    threadgroup_barrier(mem_flags::threadgroup | mem_flags::device);
    out[i] = *blocks[63 - own];
    delete blocks[63 - own];
  });
  EXPECT_EQ(out.to_vector(), tabulate(256, [](Index i) { return i ^ 63; }));
}

TEST(Cost, AMessageForAnExceptionNeedsNoHeap) {
  const auto out = zeros<int>(1);
  const auto kernel = [=] {
    if (out[0] > 0) {
      const std::string message = "this element is too large: " + std::to_string(out[0]);
      throw std::runtime_error(message);
    }
  };
  EXPECT_EQ(compile({}, kernel).code(Stage::specialized).find("ingot_heap"), std::string::npos);
}

int half_of(Index i) {
  if (i % 2 != 0) throw std::domain_error("odd");
  return static_cast<int>(i / 2);
}

int with_cleanup(Index i) {
  int* half = new int;
  try {
    *half = half_of(i);
  } catch (...) {
    delete half;
    throw;
  }
  const int result = *half;
  delete half;
  return result;
}

TEST(Failures, AHandlerThatOnlyCleansUpIsAllowed) {
  const Array<int> out(3);
  const auto run = [&](Index step) {
    parallel_for(3, [=](Index i) { out[i] = with_cleanup(i * step); });
  };
  run(4);
  EXPECT_EQ(out.to_vector(), (std::vector{0, 2, 4}));
  EXPECT_TRUE(throws<KernelException>([&] { run(1); }, {"std::domain_error: odd"}));
}

TEST(Exports, RefuseToAllocate) {
  const auto out = zeros<int>(1);
  const auto kernel = [=] { out[0] = std::vector<int>(out[0] + 2, 1).back(); };
  EXPECT_TRUE(throws<CompileError>([&] { (void)compile({.target = AppleTarget{}}, kernel); },
                                   {"exported kernel has no heap"}));
}

}  // namespace
}  // namespace ingot::test
// NOLINTEND(*-no-malloc,*-owning-memory,*-suspicious-realloc-usage,clang-analyzer-*)
