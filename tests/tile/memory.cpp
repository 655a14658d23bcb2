#include <tuple>

#include "tile/blocks.hpp"

namespace ingot::test {
namespace {

TEST(TileLaunch, BlocksKnowTheirPlaceAndRunOnce) {
  const auto out = zeros<Index>(4, 3, 2);
  tile::launch({2, 3, 4}, [=] {
    const Index blocks = tile::block_count() * tile::block_count(1) * tile::block_count(2);
    tile::once(
        [&] { out(tile::block_index(2), tile::block_index(1), tile::block_index()) += blocks; });
  });
  EXPECT_EQ(out.to_vector(), std::vector<Index>(24, 24));
}

TEST(TileLaunch, OnceSharesItsResultAndRefusesTiles) {
  const auto ticket = full(7, 1);
  const Array<int> out(256);
  tile::launch(
      1, [=] { tile::store(out, 0, tile::full<256>(tile::once([&] { return ticket[0]++; }))); });
  EXPECT_EQ(out.to_vector(), std::vector(256, 7));
  EXPECT_EQ(ticket.to_vector()[0], 8);

  const auto sums_alone = [=] {
    const auto x = tile::load<256>(out, 0);
    tile::once([&] { ticket[0] = tile::sum(x); });
  };
  EXPECT_TRUE(throws<CompileError>([&] { tile::launch(1, sums_alone); }, {"tiles in tile::once"}));
}

TEST(TileLaunch, RefusesThreadsThatCannotHoldTiles) {
  const Array<int> a(64);
  const auto kernel = [=] { tile::store(a, 0, tile::arange<64>()); };
  EXPECT_TRUE(throws<CompileError>([&] { tile::launch(Launch{.threads = 48}, kernel); },
                                   {"32, 64, 128, 256, 512 or 1024 threads"}));
  EXPECT_TRUE(throws<LaunchError>([&] { launch({.threads = 64}, kernel); }, {"tile::launch"}));
  EXPECT_TRUE(
      throws<CompileError>([&] { parallel_for(1, [=](Index) { kernel(); }); }, {"tile::launch"}));
  EXPECT_TRUE(throws<Error>(kernel, {"only inside a kernel"}));
}

TEST(TileLaunch, ATileTooLargeForTheDeviceNamesTheLimit) {
  const Array<double, 2> a(256, 256);
  const auto turn = [=] {
    tile::store(a, {0, 0}, tile::transpose(tile::load<256, 128>(a, {0, 0})));
  };
  EXPECT_TRUE(
      throws<LaunchError>([&] { tile::launch(Launch{.threads = 32}, turn); },
                          {"threadgroup memory",
                           std::to_string(device().limits().threadgroup_memory), "smaller tiles"}));
}

/// Copies every tile of `from`, padded with -99, to the larger `padded`, and back, negated.
template <Index rows, Index columns, class T>
void pad_and_negate(View<T, 2> padded, View<T, 2> from) {
  const Shape<2> at{tile::block_index(0), tile::block_index(1)};
  const auto values = tile::load<rows, columns>(from, at, -99);
  tile::store(padded, at, values);
  tile::store(from, at, -values);
}

template <Index rows, Index columns, class T>
void check_edges(Index height, Index width, Index margin) {
  SCOPED_TRACE(std::to_string(height) + " by " + std::to_string(width));
  // The last tiles lie wholly outside.
  const Dim3 blocks(ceil_div(height, rows) + 1, ceil_div(width, columns) + 1);
  const Index pitch = width + (2 * margin);
  with_each_crew(blocks, [&](const Launch& config) {
    const auto whole = scrambled_array<T>(50, height + 1, pitch);
    const Array<T, 2> padded(blocks.x * rows, blocks.y * columns);
    tile::launch<pad_and_negate<rows, columns, T>>(
        config, padded, whole.slice(0, height).slice(1, margin, margin + width));
    EXPECT_EQ(padded.to_vector(), tabulate(padded.size(), [&](Index i) {
                const Index row = i / padded.extent(1);
                const Index column = i % padded.extent(1);
                return T(row < height && column < width ? scrambled((row * pitch) + margin + column)
                                                        : -99);
              }));
    EXPECT_EQ(whole.to_vector(), tabulate(whole.size(), [&](Index i) {
                const bool inside =
                    i / pitch < height && i % pitch >= margin && i % pitch < margin + width;
                return T(inside ? -scrambled(i) : scrambled(i));
              }));
  });
}

TEST(TileMemory, LoadsPadAndStoresClip) {
  check_edges<2, 512, float>(5, 1000, 4);
  check_edges<2, 512, float>(5, 1001, 4);
  check_edges<2, 512, float>(5, 1000, 2);
  check_edges<64, 8, half>(70, 20, 2);
  check_edges<64, 8, half>(70, 21, 1);
  check_edges<4, 2, std::int8_t>(9, 3, 1);
}

TEST(TileMemory, FollowsStridesAndMatchesRanks) {
  const Array<int, 3> from(3, 5, 6, Layout::column_major);
  copy(tabulate(90, [](Index i) { return static_cast<int>(i); }), from);
  const auto out = zeros<int>(8, 8);
  const auto line = zeros<int>(8);
  const auto outside = zeros<int>(8);
  tile::launch(1, [=] {
    tile::store(out, {0, 0}, tile::load<8, 8>(from, {2, 0, 0}, -1));
    tile::store(line, 0, tile::load<1, 8>(from, {1, 4, 0}, -1));
    tile::store(
        outside, 0,
        tile::load<8>(from, {-1, 0, 0}, 1) + tile::load<8>(from, {0, 0, Index{1} << 61}, 1));
  });
  EXPECT_EQ(out.to_vector(), tabulate(64, [](Index i) {
              return static_cast<int>(i / 8 < 5 && i % 8 < 6 ? 60 + (i / 8 * 6) + (i % 8) : -1);
            }));
  EXPECT_EQ(line.to_vector(), (std::vector{54, 55, 56, 57, 58, 59, -1, -1}));
  EXPECT_EQ(outside.to_vector(), std::vector(8, 2));
}

TEST(TileMemory, TiledViewsMayOverlap) {
  const auto a = to_device(std::vector{1, 2, 3, 4, 5, 6, 7});
  const auto windows = tile::each_tile<4>(a, 2);
  ASSERT_EQ(windows.extent(0), 4);
  const Array<int> sums(4);
  tile::launch(windows.extent(0), [=] {
    tile::store(sums, tile::block_index(), tile::sum(windows[tile::block_index()].load()));
  });
  EXPECT_EQ(sums.to_vector(), (std::vector{10, 18, 18, 7}));
  EXPECT_TRUE(throws<Error>([&] { tile::each_tile<4>(a, 0); }, {"step must be positive"}));
}

TEST(TileMemory, ABlockSeesItsOwnStores) {
  with_each_crew(1, [](const Launch& config) {
    const auto a = zeros<int>(512);
    tile::launch(config, [=] {
      for (int round = 0; round < 9; ++round) {
        tile::store(a, 0, tile::gather(a, 511 - tile::arange<512>()) + tile::arange<512>());
      }
    });
    EXPECT_EQ(a.to_vector(),
              tabulate(512, [](Index i) { return static_cast<int>((4 * 511) + i); }));
  });
}

TEST(TileMemory, GatherAndScatterTakeMasksAndSkipBadIndices) {
  with_each_crew(1, [](const Launch& config) {
    const auto table = scrambled_array<float>(50, 6, 10);
    const auto picked = zeros<float>(8, 16);
    const auto whole = zeros<int>(12);
    const auto middle = whole.slice(2, 10);
    tile::launch(config, [=] {
      const auto rows = tile::arange<8, 1>(-1);
      const auto columns = 12 - tile::arange<16>();
      tile::store(picked, {0, 0},
                  tile::gather(table, std::tuple(rows, columns), columns != 4, 0.5F));
      const auto places = tile::arange<16>(Index{-3});
      tile::scatter(middle, places, places + 100, places % 3 != 1);
    });
    EXPECT_EQ(picked.to_vector(), tabulate(128, [](Index i) {
                const Index row = (i / 16) - 1;
                const Index column = 12 - (i % 16);
                const bool taken = row >= 0 && row < 6 && column >= 0 && column < 10 && column != 4;
                return taken ? static_cast<float>(scrambled((row * 10) + column)) : 0.5F;
              }));
    EXPECT_EQ(whole.to_vector(), (std::vector{0, 0, 100, 0, 102, 103, 0, 105, 106, 0, 0, 0}));
  });
}

}  // namespace
}  // namespace ingot::test
