#include <memory>
#include <string>
#include <vector>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

struct Solver {
  std::vector<std::vector<int>> neighbours;
  std::vector<long> now;
  std::vector<long> next;
  long source = 0;

  explicit Solver(int cells) : neighbours(cells), now(cells, 1), next(cells) {
    for (int i = 0; i < cells; ++i) neighbours[i].assign(i % 3, (i * 7) % cells);
  }
  void update(Index i) {
    next[i] = now[i] + source;
    for (const int j : neighbours[i]) next[i] += now[j];
  }
  void step(auto loop) {
    loop(now.size(), [this](Index i) { update(i); });
    now.swap(next);
    ++source;
  }
};

constexpr auto on_device = [](std::size_t n, auto body) { parallel_for(n, body); };
constexpr auto on_host = [](std::size_t n, auto body) {
  for (std::size_t i = 0; i < n; ++i) body(static_cast<Index>(i));
};

bool copies() { return device().id() != "cpu"; }

std::pair<Index, Index> moved_by(auto work) {
  std::pair<Index, Index> moved;
  for (const Profile::Event& event : profile(work).events) {
    moved.first += event.bytes_to_device;
    moved.second += event.bytes_to_host;
  }
  return moved;
}

TEST(ResidentScope, KeepsDataAcrossLaunchesAndSwaps) {
  for (const int cells : {50, 40'000}) {
    Solver solver(cells);
    Solver host(cells);
    {
      ResidentScope resident(solver);
      EXPECT_EQ(moved_by([&] { solver.step(on_device); }), (std::pair<Index, Index>()));
      solver.step(on_device);
      for (int k = 0; k < 2; ++k) host.step(on_host);
      resident.on_host([&] {
        EXPECT_EQ(solver.now, host.now);
        for (Solver* each : {&solver, &host}) each->neighbours[0].push_back(1);
      });
      solver.step(on_device);
      parallel_for(cells, [&](Index i) {
        for (int& j : solver.neighbours[i]) ++j;
      });
    }
    host.step(on_host);
    for (auto& row : host.neighbours) {
      for (int& j : row) ++j;
    }
    EXPECT_EQ(solver.now, host.now);
    EXPECT_EQ(solver.neighbours, host.neighbours);
  }
}

TEST(ResidentScope, MixesWithDataThatIsCopied) {
  std::vector<int> kept{1, 2, 3};
  std::vector<int> out(3);
  const int& last = kept[2];
  const ResidentScope resident(kept);
  parallel_for(3, [&](Index i) { kept[i] *= 10; });
  parallel_for(3, [&](Index i) { out[i] = kept[i] + last; });
  EXPECT_EQ(out, (std::vector{40, 50, 60}));
}

TEST(ResidentScope, LeavesFieldsAndShortStringsToTheHost) {
  const auto solver = std::make_unique<Solver>(4);
  std::string word = "abcd";
  {
    ResidentScope resident(solver, word);
    for (solver->source = 1; solver->source <= 3; ++solver->source) {
      parallel_for(4, [&](Index i) {
        solver->now[i] += solver->source;
        ++word[i];
      });
    }
    resident.on_host([&] { resident.on_host([&] { solver->now[0] = 0; }); });
  }
  EXPECT_EQ(solver->now, (std::vector<long>{0, 7, 7, 7}));
  EXPECT_EQ(word, "defg");
}

TEST(ResidentScope, AProfileShowsWhatALaunchMoved) {
  const std::vector<int> x(1000, 1);
  std::vector<double> y(1000);
  const std::vector<int> unread(1000);
  const auto work = [&] {
    parallel_for(1000, [&](Index i) { y[i] = x[i] + static_cast<double>(unread.size()); });
  };
  EXPECT_EQ(moved_by(work),
            (copies() ? std::pair<Index, Index>(12'000, 8000) : std::pair<Index, Index>()));
  EXPECT_EQ(profile(work).table().find("12.00 kB") != std::string::npos, copies());
}

TEST(ResidentScope, RefusesWhatTheHostDoesMeanwhile) {
  std::vector<int> values(4);
  EXPECT_TRUE(throws<Error>(
      [&] {
        const ResidentScope resident(values);
        values.resize(4000);
      },
      {"while it was resident", "on_host"}));
  EXPECT_TRUE(throws<Error>(
      [&] {
        const ResidentScope outer(values);
        const ResidentScope inner(values);
      },
      {"resident already"}));
  if (!copies()) return;
  EXPECT_TRUE(throws<Error>(
      [&] {
        const ResidentScope resident(values);
        values[3] = 1;
      },
      {"while it was resident"}));
  EXPECT_EQ(values[3], 1);
}

TEST(ResidentScope, GivesBackAfterAFailure) {
  std::vector<int> values(4);
  EXPECT_TRUE(throws<KernelException>(
      [&] {
        const ResidentScope resident(values);
        parallel_for(4, [&](Index i) { values[i] = 1; });
        parallel_for(1, [&](Index i) { values[i + 4] = 2; });
      },
      {"index 4"}));
  EXPECT_EQ(values, std::vector<int>(4, 1));
}

}  // namespace
}  // namespace ingot::test
