// Every rank runs all of these tests, in step with the others.

#include <cmath>
#include <limits>

#include <ingot/mpi.hpp>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

const mpi::Communicator* world = nullptr;

int rank() { return world->rank(); }
int ranks() { return world->size(); }
int next() { return (rank() + 1) % ranks(); }
int previous() { return (rank() + ranks() - 1) % ranks(); }

/// Element `i` of a rank's array.
int mark(int owner, Index i) { return static_cast<int>((owner * 10'000'000) + i); }

std::vector<int> marks(int owner, Index count) {
  return tabulate(count, [=](Index i) { return mark(owner, i); });
}

/// A kernel that may still be running writes the elements.
Array<int, 2> marked(const Array<int, 2>& a) {
  parallel_for(a.size(), [a, owner = rank()](Index i) { a[i] = mark(owner, i); });
  return a;
}

/// Arrays of one shape that lie in memory in different ways.
std::vector<Array<int, 2>> layouts(Index rows, Index cols) {
  return {zeros<int>(rows, cols), zeros<int>(rows, cols, Storage::shared),
          zeros<int>(rows, cols, Layout::column_major),
          zeros<int>(rows + 2, 2 * cols).slice(1, rows + 1).slice(1, 0, 2 * cols, 2).flip(0)};
}

TEST(Device, FollowsTheLocalRank) {
  EXPECT_EQ(mpi::choose_device(*world), rank());
  EXPECT_EQ(device(), mpi::device_for(rank()));
  if (device().is_gpu()) EXPECT_EQ(device(), devices()[rank() % (devices().size() - 1)]);
}

TEST(Send, AnyLayoutReachesAnyOther) {
  if (ranks() == 1) return;
  for (const Index rows : {0, 3, 700}) {
    for (const auto& out : layouts(rows, 50)) {
      for (const auto& in : layouts(rows, 50)) {
        if (rank() == 0) world->send(marked(out), 1, 5);
        if (rank() != 1) continue;
        EXPECT_EQ(world->receive(in, mpi::anyone, 5), 0);
        EXPECT_EQ(in.to_vector(), marks(0, in.size()));
      }
    }
  }
}

TEST(Send, FollowsAndPrecedesWorkOnOtherQueues) {
  const Queue other;
  const auto out = zeros<int>(1 << 20);
  const auto in = full(-1, out.size());
  const auto before = similar(in);
  const auto write = [](Index i, View<int> a, int owner) { a[i] = mark(owner, i); };
  parallel_for({.queue = other}, out.size(), write, out, rank());
  parallel_for({.queue = other}, in.size(), [=](Index i) { before[i] = in[i]; });
  world->send_receive(out, next(), in, previous());
  parallel_for({.queue = other}, in.size(), [=](Index i) { out[i] = in[i]; });
  EXPECT_EQ(before.to_vector(), std::vector(in.size(), -1));
  EXPECT_EQ(out.to_vector(), marks(previous(), in.size()));
}

TEST(Send, ARingMayReceiveIntoWhatItSends) {
  for (const auto& a : layouts(600, 100)) {
    world->send_receive(marked(a), next(), a, previous());
    EXPECT_EQ(a.to_vector(), marks(previous(), a.size()));
  }
}

TEST(Send, NobodyLeavesTheArrayAlone) {
  for (const auto& a : layouts(2, 3)) {
    world->send(marked(a), mpi::nobody);
    EXPECT_EQ(world->receive(a, mpi::nobody), mpi::nobody);
    world->send_receive(a, mpi::nobody, a, mpi::nobody);
    EXPECT_EQ(a.to_vector(), marks(rank(), 6));
  }
}

TEST(Send, AMessageOfAnotherSizeIsRefusedAndKept) {
  if (ranks() > 1 && rank() == 0) world->send(marked(zeros<int>(2, 3)), 1);
  if (rank() != 1) return;
  const auto in = zeros<int>(7);
  EXPECT_TRUE(throws<Error>([&] { world->receive(in, 0); }, {"24 bytes from rank 0", "28"}));
  EXPECT_TRUE(throws<Error>([&] { world->receive(in.slice(0, 5), 0); }, {"24", "20"}));
  EXPECT_EQ(in.to_vector(), std::vector(7, 0));
  world->receive(in.slice(0, 6), 0);
  EXPECT_EQ(in.slice(0, 6).to_vector(), marks(0, 6));
}

TEST(Send, BadArgumentsAreRefused) {
  const auto a = zeros<int>(4);
  EXPECT_TRUE(throws<Error>([&] { world->send(a, ranks()); }, {"send to rank", "ranks are 0 to"}));
  EXPECT_TRUE(throws<Error>([&] { world->receive(a, -1); }, {"receive from rank -1"}));
  EXPECT_TRUE(throws<Error>([&] { world->send(a, rank()); }, {"itself", "send_receive"}));
  EXPECT_TRUE(throws<Error>([&] { world->send_receive(a, 0, a, 0, -1); }, {"tag -1"}));
  EXPECT_TRUE(throws<Error>([&] { CommandBuffer().encode([&] { world->all_reduce(a); }); },
                            {"communicate"}));
}

TEST(Collectives, BroadcastAndSumAnyLayout) {
  for (const auto& a : layouts(40, 30)) {
    world->broadcast(marked(a), ranks() - 1);
    EXPECT_EQ(a.to_vector(), marks(ranks() - 1, a.size()));
    world->all_reduce(marked(a));
    const auto total = [](Index i) { return mark(ranks() * (ranks() - 1) / 2, ranks() * i); };
    EXPECT_EQ(a.to_vector(), tabulate(a.size(), total));
  }
}

TEST(Collectives, ASumOfIntegersIsExactOrRefusedOnEveryRank) {
  constexpr Index most = std::numeric_limits<Index>::max();
  EXPECT_EQ(world->all_reduce(rank() == 0 ? most - ranks() + 1 : Index{1}), most);
  EXPECT_EQ(world->all_reduce(half(rank() == 0 ? 2048 : 1)), half(2047 + ranks()));
  if (ranks() == 1) return;
  EXPECT_TRUE(throws<Error>([&] { (void)world->all_reduce(most); }, {"does not fit"}));
  EXPECT_TRUE(throws<Error>([&] { world->all_reduce(full(~0U, 3)); }, {"does not fit"}));
}

TEST(Collectives, ANanWinsFromAnyRank) {
  for (int owner = 0; owner < ranks(); ++owner) {
    const float own = rank() == owner ? std::numeric_limits<float>::quiet_NaN() : 1;
    const auto a = to_device({half(own), half(static_cast<float>(rank()))});
    world->all_reduce(a, Maximum{});
    EXPECT_TRUE(std::isnan(static_cast<float>(a.to_vector()[0])));
    EXPECT_EQ(static_cast<float>(a.to_vector()[1]), ranks() - 1);
    EXPECT_TRUE(std::isnan(world->all_reduce(own, Minimum{})));
  }
}

TEST(Collectives, AnOperationSeesTheRanksInOrder) {
  struct Digits {
    int value;
    int scale;
  };
  const auto join = [](Digits a, Digits b) {
    return Digits{(a.value * b.scale) + b.value, a.scale * b.scale};
  };
  int expected = 0;
  for (int digit = 1; digit <= ranks(); ++digit) expected = (10 * expected) + digit;
  EXPECT_EQ(world->all_reduce(Digits{rank() + 1, 10}, join).value, expected);
}

TEST(Collectives, DisagreementIsRefusedOnEveryRank) {
  const auto a = zeros<int>(rank() + 1);
  EXPECT_TRUE(throws<Error>([&] { world->broadcast(a.slice(0, 1), ranks()); }, {"ranks are"}));
  if (ranks() == 1) return;
  EXPECT_TRUE(throws<Error>([&] { world->all_reduce(a); }, {"size", "same on all ranks"}));
  EXPECT_TRUE(throws<Error>([&] { world->broadcast(a.slice(0, 1), rank()); }, {"root"}));
}

constexpr Shape<2> cells{9, 11};
constexpr int outside = -1;

/// What a block with a halo of 2 and two components holds: each cell's number, where it is known.
std::vector<int> numbered(const mpi::Grid<2>& grid, std::array<bool, 2> periodic, bool with_halo) {
  const Shape<2> extents = grid.extents(2);
  return tabulate(extents[0] * extents[1] * 2, [&](Index i) {
    const Shape<2> local{(i / 2 / extents[1]) - 2, (i / 2 % extents[1]) - 2};
    Index number = 0;
    for (int d = 0; d < 2; ++d) {
      Index cell = grid.first()[d] + local[d];
      if (periodic[d]) cell = (cell + cells[d]) % cells[d];
      const bool own = local[d] >= 0 && local[d] < grid.extents()[d];
      if (cell < 0 || cell >= cells[d] || (!own && !with_halo)) return outside;
      number = (number * cells[d]) + cell;
    }
    return static_cast<int>((2 * number) + (i % 2));
  });
}

TEST(Grid, HalosHoldTheNeighboursCellsAndBlocksMakeTheWhole) {
  for (const Shape<2> cut : {Shape<2>{0, 0}, Shape<2>{1, 0}, Shape<2>{ranks(), 1}}) {
    for (const int wraps : {0, 1, 2, 3}) {
      const std::array periodic{wraps % 2 == 1, wraps / 2 == 1};
      const mpi::Grid<2> grid(*world, cells, {.ranks = cut, .periodic = periodic});
      const Array<int, 3> block(grid.extents(2), 2);
      copy(numbered(grid, periodic, false), block);
      grid.exchange_halos(block);
      EXPECT_EQ(block.to_vector(), numbered(grid, periodic, true));
      EXPECT_EQ(grid.gather(block, ranks() - 1).to_vector(),
                marks(0, rank() == ranks() - 1 ? cells[0] * cells[1] * 2 : 0));
    }
  }
}

TEST(Grid, RanksMayOutnumberCells) {
  const mpi::Grid<1> grid(*world, {1});
  EXPECT_EQ(grid.gather(full(7, grid.extents())).to_vector(), std::vector(rank() == 0 ? 1 : 0, 7));
}

TEST(Grid, BadShapesAreRefused) {
  EXPECT_TRUE(throws<Error>([] { mpi::Grid<2>(*world, cells, {.ranks = {5, 0}}); }, {"5 x 0"}));
  EXPECT_TRUE(throws<Error>([] { mpi::Grid<1>(*world, {-3}); }, {"extent -3"}));
  const mpi::Grid<1> ring(*world, {8}, {.periodic = {true}});
  EXPECT_TRUE(throws<Error>([&] { ring.exchange_halos(zeros<int>(ring.extents()[0] + 1)); },
                            {"extents(halo)"}));
  EXPECT_TRUE(throws<Error>([&] { ring.exchange_halos(zeros<int>(ring.extents(9))); },
                            {"halo of 9", "fewer ranks"}));
}

}  // namespace
}  // namespace ingot::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return ingot::mpi::run([](const ingot::mpi::Communicator& all) {
    ingot::test::world = &all;
    return RUN_ALL_TESTS();
  });
}
