// However a fill is cut up, and wherever its pieces run, it gives the serial result.

#include <algorithm>
#include <concepts>
#include <numeric>
#include <random>
#include <span>
#include <thread>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

static_assert(std::uniform_random_bit_generator<Tandem>);
static_assert(std::is_trivially_copyable_v<Tandem>);

template <class T>
std::vector<T> serial(Tandem& generator, Index n, const auto& distribution) {
  std::vector<T> values(n);
  generator.fill(values, distribution);
  return values;
}

/// Fills `out` on the host or on a queue of its own on some device, at some offset in an array.
template <class T>
void fill_piece(Tandem generator, std::span<T> out, const auto& distribution, std::uint64_t pick) {
  const std::vector<Device> all = devices();
  const std::size_t place = pick % (all.size() + 1);
  if (place == all.size()) return generator.fill(out, distribution);

  const auto offset = static_cast<Index>(pick / 64 % 40);
  const Index end = offset + std::ssize(out);
  const Array<T> array = full(T{7}, end + 40, all[place]);
  generator.fill(array.slice(offset, end), distribution, Queue(all[place]));
  std::vector<T> whole = array.to_vector();
  std::copy_n(whole.begin() + offset, out.size(), out.begin());
  whole.erase(whole.begin() + offset, whole.begin() + end);
  EXPECT_EQ(whole, std::vector<T>(offset + 40, T{7})) << "a fill wrote outside its slice";
}

/// `width` is that of a draw. Pieces begin at multiples of `grain`.
template <class T>
void check_splits(const auto& distribution, std::uint64_t width, Index grain = 1) {
  std::mt19937_64 random(width + sizeof(T));
  for (int round = 0; round < 12; ++round) {
    const Index chunk_length = Index{1} << (round % 2 == 0 ? 5 : random() % 11);
    Tandem start(random(), chunk_length);
    start.set_position(random() >> (2 + (random() % 62)));
    const auto n = static_cast<Index>(random() % (std::uint64_t{8} << (round + 2)));
    SCOPED_TRACE(testing::Message() << start << " n=" << n);

    std::vector<Index> cuts{0, n};
    for (int k = 0; k < 3; ++k) cuts.push_back(static_cast<Index>(random() % (n + 1)) & -grain);
    std::sort(cuts.begin(), cuts.end());

    std::vector<T> pieces(n);
    std::vector<std::thread> workers;
    for (std::size_t k = 0; k + 1 < cuts.size(); ++k) {
      Tandem own = start;
      own.set_position(start.position() + (cuts[k] * width));
      const std::span<T> out = std::span(pieces).subspan(cuts[k], cuts[k + 1] - cuts[k]);
      workers.emplace_back([=, pick = random()] { fill_piece(own, out, distribution, pick); });
    }
    for (std::thread& worker : workers) worker.join();
    ASSERT_EQ(pieces, serial<T>(start, n, distribution));
  }
}

TEST(Splits, Words) { check_splits<std::int32_t>(Uniform{}, 32); }
TEST(Splits, Doubles) { check_splits<double>(Uniform{}, 64); }
TEST(Splits, FloatNormals) { check_splits<float>(Normal{}, 32, 2); }
TEST(Splits, DoubleNormals) { check_splits<double>(Normal{}, 64); }
TEST(Splits, Exponentials) { check_splits<float>(Exponential{}, 32); }
TEST(Splits, WideBounds) { check_splits<std::int64_t>(Below<std::uint32_t>{0xa0000000, -9}, 32); }
TEST(Splits, Choices) { check_splits<std::uint32_t>(ChoiceTable({1, 0, 2.5, 7}), 64); }

TEST(Draws, FollowThePositionWhateverWasCached) {
  for (const Index chunk_length : {1, 2, 32}) {
    std::mt19937_64 random(chunk_length);
    Tandem generator(9, chunk_length);
    for (int round = 0; round < 3000; ++round) {
      if (random() % 100 == 0) generator.set_position(random() % 50'000);
      if (random() % 100 == 0) generator.set_position(generator.position() / 1024 * 1024);
      Tandem fresh = Tandem::from_key(generator.key(), generator.position(), chunk_length);
      if (random() % 2 == 0) {
        ASSERT_EQ(generator.next<float>(), serial<float>(fresh, 1, Uniform{})[0]);
      } else {
        ASSERT_EQ(generator(), serial<std::uint64_t>(fresh, 1, Uniform{})[0]);
      }
      ASSERT_EQ(generator, fresh);
    }
  }
}

TEST(Draws, EqualityIsOfKeyPositionAndChunkLength) {
  const Tandem generator = Tandem::from_key({1, 2, 3, 4}, 5, 8);
  EXPECT_EQ(generator, Tandem::from_key({1, 2, 3, 4}, 5, 8));
  EXPECT_NE(generator, Tandem::from_key({1, 2, 3, 5}, 5, 8));
  EXPECT_NE(generator, Tandem::from_key({1, 2, 3, 4}, 6, 8));
  EXPECT_NE(generator, Tandem::from_key({1, 2, 3, 4}, 5, 16));
  EXPECT_EQ(generator.split(1).chunk_length(), 8);
  EXPECT_EQ(generator.purpose(1).position(), 0U);
}

TEST(Draws, BelowWithoutAWidthPicksItByTheRange) {
  const auto fill = [](const auto& distribution) {
    Tandem generator(4);
    return serial<std::int64_t>(generator, 100, distribution);
  };
  constexpr std::uint64_t words = std::uint64_t{1} << 32U;
  EXPECT_EQ(fill(Below{6, -3}), fill(Below<std::uint32_t>{6, -3}));
  EXPECT_EQ(fill(Below{words + 1}), fill(Below<std::uint64_t>{words + 1}));
  Tandem generator(4);
  EXPECT_EQ(fill(Below{words}),
            tabulate(100, [&](Index) { return std::int64_t{generator.next<std::uint32_t>()}; }));
  EXPECT_EQ(Tandem(4).next(Below{6, -3}), fill(Below{6, -3})[0]);
}

TEST(Draws, ServeTheStandardLibrary) {
  std::vector<int> sorted(50);
  std::iota(sorted.begin(), sorted.end(), 0);
  std::vector<int> shuffled = sorted;
  Tandem generator(1);
  std::shuffle(shuffled.begin(), shuffled.end(), generator);
  EXPECT_NE(shuffled, sorted);
  EXPECT_TRUE(std::is_permutation(shuffled.begin(), shuffled.end(), sorted.begin()));

  std::poisson_distribution<int> poisson(4);
  const std::vector<int> counts = tabulate(10'000, [&](Index) { return poisson(generator); });
  EXPECT_NEAR(std::accumulate(counts.begin(), counts.end(), 0) / 10'000.0, 4, 0.1);
}

TEST(Kernels, SplitByThreadAndDraw) {
  const auto walk = [](const Tandem& parent, Index i) {
    Tandem own = parent.split(i);
    double total = 0;
    for (auto steps = own.next(Below{200}); steps > 0; --steps) total += own.next<double>(Normal{});
    return total;
  };
  const Tandem parent(11, 4);
  const Array<double> totals(333);
  parallel_for(totals.size(), [=](Index i) { totals[i] = walk(parent, i); });
  EXPECT_EQ(totals.to_vector(), tabulate(totals.size(), [&](Index i) { return walk(parent, i); }));
}

TEST(Kernels, TakeTurnsWithTheHost) {
  Tandem generator(8);
  std::vector<std::uint32_t> found;
  const Array<std::uint32_t> drawn(50);
  for (int turn = 0; turn < 3; ++turn) {
    for (int i = 0; i < 51; ++i) found.push_back(generator.next<std::uint32_t>());
    const Array<Tandem> state = to_device({generator});
    launch({}, [=] {
      Tandem own = state[0];
      for (std::uint32_t& value : drawn) value = own.next<std::uint32_t>();
      state[0] = own;
    });
    generator = state.to_vector()[0];
    for (const std::uint32_t value : drawn.to_vector()) found.push_back(value);
  }
  Tandem reference(8);
  EXPECT_EQ(found, serial<std::uint32_t>(reference, 303, Uniform{}));
}

TEST(Fills, GoInRowMajorOrderWhateverTheLayout) {
  Tandem reference(2);
  const std::vector<float> wanted = serial<float>(reference, 35, Normal{});

  const Array<float, 2> by_column(5, 7, Layout::column_major);
  Tandem generator(2);
  generator.fill(by_column, Normal{}, Queue());
  EXPECT_EQ(by_column.to_vector(), wanted);
  EXPECT_EQ(generator, reference);

  const Array<float, 2> wide = zeros<float>(5, 9);
  Tandem(2).fill(wide.slice(1, 1, 8), Normal{});
  EXPECT_EQ(wide.slice(1, 1, 8).to_vector(), wanted);
  EXPECT_EQ(wide.slice(1, 8, 9).to_vector(), std::vector<float>(5));
}

TEST(Fills, FollowEachOtherInACommandBuffer) {
  const ChoiceTable table({1, 2, 3});
  const Array<std::uint32_t> words = zeros<std::uint32_t>(1000);
  const Array<std::uint32_t> picks = zeros<std::uint32_t>(500);
  Tandem generator(6);
  CommandBuffer buffer;
  buffer.encode([&] {
    generator.fill(words);
    generator.fill(picks, table);
  });
  EXPECT_EQ(generator.position(), 64'000U);
  EXPECT_EQ(words.to_vector(), std::vector<std::uint32_t>(1000));

  // The table reached the device although the buffer has not run.
  Tandem reference(6);
  Tandem(6).fill(picks, table);
  EXPECT_EQ(picks.to_vector(), serial<std::uint32_t>(reference, 500, table));

  buffer.commit().wait();
  reference.set_position(0);
  EXPECT_EQ(words.to_vector(), serial<std::uint32_t>(reference, 1000, Uniform{}));
  EXPECT_EQ(picks.to_vector(), serial<std::uint32_t>(reference, 500, table));
}

TEST(Fills, KeepATableOnTheDevice) {
  const ChoiceTable table(std::vector<int>{1, 2, 3});
  EXPECT_EQ(table.view().columns.data(), ChoiceTable(table).view().columns.data());

  const Array<std::uint32_t> picks(100'000);
  Tandem(1).fill(picks, ChoiceTable({1, 2, 3}));
  Tandem reference(1);
  EXPECT_EQ(picks.to_vector(), serial<std::uint32_t>(reference, picks.size(), table));
}

TEST(Rand, GivesTheSuccessiveFillsOfItsSeed) {
  seed(42);
  Tandem reference(42);
  EXPECT_EQ(rand<float>(1001).to_vector(), serial<float>(reference, 1001, Uniform{}));
  EXPECT_EQ(randn<double>(30, 40).to_vector(), serial<double>(reference, 1200, Normal{}));
  EXPECT_EQ(rand<int>(5, Storage::shared).to_vector(), serial<int>(reference, 5, Uniform{}));
  EXPECT_EQ(randn(0, 3).size(), 0);
  EXPECT_EQ(randn(9, Device{}).to_vector(), serial<float>(reference, 9, Normal{}));
}

TEST(Rand, GivesThreadsDifferentParts) {
  seed(1);
  std::vector<std::uint64_t> theirs;
  std::thread worker([&] { theirs = rand<std::uint64_t>(1000).to_vector(); });
  std::vector<std::uint64_t> found = rand<std::uint64_t>(1000).to_vector();
  worker.join();
  found.insert(found.end(), theirs.begin(), theirs.end());

  Tandem reference(1);
  const std::vector<std::uint64_t> wanted = serial<std::uint64_t>(reference, 2000, Uniform{});
  EXPECT_TRUE(std::is_permutation(found.begin(), found.end(), wanted.begin()));
}

}  // namespace
}  // namespace ingot::test
