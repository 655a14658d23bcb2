// Large local variables on a card of 8 GiB, which holds 61,440 threads.

#include <array>
#include <cstring>

#include "abi/launch.hpp"
#include "driver/cards/card.hpp"

namespace ingot::test {
namespace {

constexpr Index mebibyte = Index{1} << 20U;

template <std::size_t bytes>
void use_variables(View<char> out) {
  std::array<char, bytes> own;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  own[out[0]] = 1;
  own[out[1]] = 2;
  out[0] = own[out[2]];
}

constexpr auto at_the_limit = use_variables<512'000>;

class LocalVariables : public testing::Test {
 protected:
  void TearDown() override { device().trim(); }

  static Array<char> all_but(Index bytes) {
    device().trim();
    return Array<char>(static_cast<Index>(device().memory().free) - bytes);
  }

  /// Expects that the launches cover the grid once, and in order. Returns the most groups of one.
  Index expect_turns(Dim3 grid, Index threads) const {
    std::vector<abi::LaunchHeader> headers;
    const auto launches = launches_of(
        [&] { launch<at_the_limit>({.groups = grid, .threads = threads}, out); },
        [&](void** parameters) {
          std::memcpy(&headers.emplace_back(), parameters[0], sizeof(abi::LaunchHeader));
        });
    Index next = 0;
    Index most = 0;
    for (std::size_t turn = 0; turn < launches.size(); ++turn) {
      const auto [x, y, z] = launches[turn].groups;
      const auto& begin = headers[turn].begin;
      const auto& end = headers[turn].end;
      EXPECT_EQ(Dim3(end[0], end[1], end[2]), grid);
      EXPECT_EQ(launches[turn].local_bytes, 0U);
      const Index count = Index{x} * y * z;
      for (Index i = 0; i < count; ++i) {
        const Index row = ((begin[2] + (i / x / y)) * grid.y) + begin[1] + (i / x % y);
        EXPECT_EQ((row * grid.x) + begin[0] + (i % x), next++);
      }
      most = std::max(most, count);
    }
    EXPECT_EQ(next, grid.count());
    return most;
  }

  OnCard card{86};
  Array<char> out{3};
};

TEST_F(LocalVariables, AtTheLimitRunInTurns) {
  EXPECT_EQ(expect_turns(3, 1024), 1);
  EXPECT_EQ(expect_turns({100, 2}, 32), 32);
  EXPECT_EQ(expect_turns({5, 7, 3}, 32), 30);
  EXPECT_EQ(expect_turns({3, 3, 8}, 32), 27);
  EXPECT_LE(device().memory().cached, 1100 * mebibyte);
}

TEST_F(LocalVariables, OfARangeRunInTurns) {
  Index next = 0;
  const auto launches =
      launches_of([&] { parallel_for(5000, [to = out](Index /*i*/) { at_the_limit(to); }); },
                  [&](void** parameters) {
                    const auto* header = static_cast<const abi::LaunchHeader*>(parameters[0]);
                    EXPECT_EQ(header->begin[0], std::exchange(next, header->end[0]));
                  });
  EXPECT_EQ(next, 5000);
  EXPECT_EQ(launches.size(), 5U);
}

TEST_F(LocalVariables, OfALargeRangeAreNotMultiplied) {
  const auto launches = launches_of(
      [&] { parallel_for(1 << 22, [to = out](Index /*i*/) { use_variables<8000>(to); }); });
  EXPECT_EQ(launches.at(0).local_bytes, 8000U);
}

TEST_F(LocalVariables, OfACommandBufferShareTheirMemory) {
  CommandBuffer buffer;
  buffer.encode([&] {
    for (int i = 0; i < 40; ++i) launch<at_the_limit>({.threads = 1024}, out);
  });
  EXPECT_LE(device().memory().live, 501 * mebibyte);
  EXPECT_EQ(launches_of([&] { buffer.commit().wait(); }).size(), 40U);
}

TEST_F(LocalVariables, TakeShorterTurnsOnAFullCard) {
  const auto others = all_but(100 * mebibyte);
  EXPECT_EQ(expect_turns(100, 32), 4);
  EXPECT_TRUE(throws<OutOfMemory>([&] { launch<at_the_limit>({.threads = 1024}, out); },
                                  {"local variables of one group", "500.0 MiB"}));
  EXPECT_EQ(expect_turns(1, 32), 1);
}

// NOLINTNEXTLINE(misc-no-recursion)
Index fibonacci(Index n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

TEST_F(LocalVariables, OfARecursionTakeWhatTheLaunchNeeds) {
  const auto recurse = [&](Index count) {
    return launches_of([&] {
      parallel_for(count, [to = out](Index i) { to[0] = static_cast<char>(fibonacci(i)); });
    });
  };
  EXPECT_EQ(recurse(100).at(0).local_bytes, 1024U);
  EXPECT_LE(device().memory().cached, 3 * mebibyte);
  EXPECT_EQ(recurse(1 << 22).size(), 1U);
  EXPECT_LE(device().memory().cached, 270 * mebibyte);
}

TEST_F(LocalVariables, ThatTheDriverCannotReserveAreNamed) {
  const auto run_one = [&] { launch<use_variables<32'768>>({}, out); };
  {
    const auto others = all_but(1000 * mebibyte);
    EXPECT_TRUE(throws<OutOfMemory>(run_one, {"32768 bytes of local variables", "61440 threads"}));
  }
  device().trim();
  EXPECT_EQ(launches_of(run_one).at(0).local_bytes, 32'768U);

  const Library library = Library::from_ptx(
      ".version 7.0 .target sm_70 .address_size 64 .entry f { .local .b8 own[400000]; ret; }");
  EXPECT_TRUE(throws<OutOfMemory>([&] { call(library.function("f"), {}); }, {"400000 bytes"}));
}

}  // namespace
}  // namespace ingot::test
