// Memory-order litmus tests. Each runs many instances with their threads in different groups, and
// counts the outcome that the C++ memory model forbids.

#include <atomic>

#include "cooperative/per_thread.hpp"

namespace ingot::test {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;
constexpr auto acquire = std::memory_order_acquire;
constexpr auto release = std::memory_order_release;
constexpr auto seq_cst = std::memory_order_seq_cst;

/// The memory of one instance. `r` holds what its threads read.
struct Instance {
  int& x;
  int& y;
  View<int> r;
};

int load(const int& cell, std::memory_order order) { return atomic_load_explicit(&cell, order); }
void store(int& cell, int value, std::memory_order order) {
  atomic_store_explicit(&cell, value, order);
}
void fence(std::memory_order order) { atomic_thread_fence(mem_flags::device, order); }

/// Runs `play(role, instance)` for each of `roles`, and then `forbidden(instance)` on the host.
template <class Play, class Forbidden>
void litmus(int roles, Play play, Forbidden forbidden) {
  // A thread plays many instances in a row, so that groups run for long enough to overlap.
  const Index threads = on_cpu() ? 1 : 32;
  const Index teams = on_cpu() ? 1 : 128;
  const Index count = Index{1} << 17;
  const Index per_team = count / teams;
  Index violations = 0;
  Index played = 0;
  for (int round = 0; round < 4; ++round) {
    const auto cells = zeros<int>(2, count);
    const auto reads = full(-1, count * 4);
    launch({.groups = {roles, teams}, .threads = threads}, [=] {
      const uint3 group = threadgroup_position_in_grid();
      for (Index k = thread_index_in_threadgroup(); k < per_team; k += threads) {
        const Index i = (group.y * per_team) + k;
        play(static_cast<int>((group.x + round) % roles),
             Instance{cells(0, i), cells(1, i), reads.view().slice(4 * i, 4 * (i + 1))});
      }
    });
    auto cell = cells.to_vector();
    auto read = reads.to_vector();
    for (Index i = 0; i < count; ++i) {
      violations += forbidden(cell[i], cell[count + i], &read[4 * i]) ? 1 : 0;
      played += read[4 * i] != -1 ? 1 : 0;
    }
  }
  EXPECT_EQ(played, 4 * count);
  EXPECT_EQ(violations, 0);
}

bool missed_the_message(int, int, const int* r) { return r[0] == 1 && r[1] != 1; }
bool both_read_zero(int, int, const int* r) { return r[0] == 0 && r[1] == 0; }

TEST(Litmus, MessagePassing) {
  litmus(
      2,
      [](int role, Instance m) {
        if (role == 0) {
          m.x = 1;
          store(m.y, 1, release);
        } else {
          m.r[0] = load(m.y, acquire);
          if (m.r[0] == 1) m.r[1] = m.x;
        }
      },
      missed_the_message);
}

TEST(Litmus, MessagePassingWithFences) {
  litmus(
      2,
      [](int role, Instance m) {
        if (role == 0) {
          store(m.x, 1, relaxed);
          fence(release);
          store(m.y, 1, relaxed);
        } else {
          // Brings a stale copy into any cache.
          m.r[2] = load(m.x, relaxed);
          m.r[0] = load(m.y, relaxed);
          fence(acquire);
          m.r[1] = load(m.x, relaxed);
        }
      },
      missed_the_message);
}

TEST(Litmus, StoreBuffering) {
  litmus(
      2,
      [](int role, Instance m) {
        store(role == 0 ? m.x : m.y, 1, seq_cst);
        m.r[role] = load(role == 0 ? m.y : m.x, seq_cst);
      },
      both_read_zero);
}

TEST(Litmus, StoreBufferingWithFences) {
  litmus(
      2,
      [](int role, Instance m) {
        store(role == 0 ? m.x : m.y, 1, relaxed);
        fence(seq_cst);
        m.r[role] = load(role == 0 ? m.y : m.x, relaxed);
      },
      both_read_zero);
}

TEST(Litmus, LoadBuffering) {
  litmus(
      2,
      [](int role, Instance m) {
        m.r[role] = load(role == 0 ? m.x : m.y, acquire);
        store(role == 0 ? m.y : m.x, 1, release);
      },
      [](int, int, const int* r) { return r[0] == 1 && r[1] == 1; });
}

TEST(Litmus, ReadsOfOneCellNeverGoBack) {
  litmus(
      2,
      [](int role, Instance m) {
        if (role == 0) {
          store(m.x, 1, relaxed);
          store(m.x, 2, relaxed);
        } else {
          m.r[0] = load(m.x, relaxed);
          m.r[1] = load(m.x, relaxed);
        }
      },
      [](int x, int, const int* r) { return r[1] < r[0] || x != 2; });
}

TEST(Litmus, ReleaseSequencesPassThroughUpdates) {
  litmus(
      3,
      [](int role, Instance m) {
        if (role == 0) {
          m.x = 1;
          atomic_fetch_add_explicit(&m.y, 1, release);
        } else if (role == 1) {
          atomic_fetch_add_explicit(&m.y, 2, relaxed);
        } else {
          m.r[0] = load(m.y, acquire) % 2;
          if (m.r[0] == 1) m.r[1] = m.x;
        }
      },
      [](int x, int y, const int* r) { return y != 3 || missed_the_message(x, y, r); });
}

TEST(Litmus, IndependentReadersAgreeOnTheOrderOfWrites) {
  litmus(
      4,
      [](int role, Instance m) {
        int& first = role % 2 == 0 ? m.x : m.y;
        const int& second = role % 2 == 0 ? m.y : m.x;
        if (role >= 2) {
          store(first, 1, seq_cst);
          return;
        }
        m.r[2 * role] = load(first, seq_cst);
        m.r[(2 * role) + 1] = load(second, seq_cst);
      },
      [](int, int, const int* r) { return r[0] == 1 && r[1] == 0 && r[2] == 1 && r[3] == 0; });
}

}  // namespace
}  // namespace ingot::test
