// Eight threads work on a common set of arrays, and on a serial model of each. A mutex per array
// fixes the order in which its work is queued; nothing but the runtime orders how it runs.

#include <array>
#include <atomic>
#include <mutex>
#include <random>
#include <thread>

#include "runtime/work.hpp"

namespace ingot::test {
namespace {

using Values = std::vector<unsigned>;

struct Cell {
  std::mutex mutex;
  Array<unsigned> array;
  Values model;
};

class Stress {
 public:
  explicit Stress(Index size) : size_(size) {
    for (Cell& cell : cells_) {
      cell.array = ones<unsigned>(size);
      cell.model.assign(static_cast<std::size_t>(size), 1);
    }
  }

  void run(unsigned seed, int steps) {
    std::mt19937 random(seed);
    if (seed % 2 == 0) global_queue().set_batching({.operations = 1 + static_cast<int>(seed % 7)});
    for (int i = 0; i < steps; ++i) {
      const std::size_t first = random() % cells_.size();
      Cell& to = cells_[first];
      Cell& from = cells_[(first + 1 + (random() % (cells_.size() - 1))) % cells_.size()];
      const std::scoped_lock lock(to.mutex, from.mutex);
      step(to, from, random);
    }
  }

  void finish() {
    until_no_error([] { device().synchronize(); });
    for (Cell& cell : cells_) EXPECT_TRUE(cell.array.to_vector() == cell.model);
    // Failures on one queue between two waits are reported as one.
    EXPECT_GT(reported_, 0);
    EXPECT_LE(reported_, failed_);
  }

 private:
  void until_no_error(const auto& wait) {
    for (;;) {
      try {
        wait();
        return;
      } catch (const KernelException& error) {
        EXPECT_EQ(error.index(), 1'000'000);
        ++reported_;
      } catch (const CompositeException& errors) {
        reported_ += static_cast<int>(errors.errors().size());
      }
    }
  }

  static void mix(Cell& to, const Cell& from, unsigned offset, const Launch& config = {}) {
    affine(to.array, from.array, 3, offset, config);
    for (std::size_t i = 0; i < to.model.size(); ++i) to.model[i] = from.model[i] * 3 + offset;
  }

  void step(Cell& to, Cell& from, std::mt19937& random) {
    const auto value = static_cast<unsigned>(random());
    const Index cut = 1 + static_cast<Index>(random()) % (size_ - 1);
    switch (random() % 12) {
      case 0:
        copy(from.array.slice(cut, size_), to.array.slice(0, size_ - cut));
        std::copy(from.model.begin() + cut, from.model.end(), to.model.begin());
        break;
      case 1:
        to.array.slice(0, cut).fill(value);
        std::fill_n(to.model.begin(), cut, value);
        break;
      case 2:
        for (unsigned& x : to.model) x = static_cast<unsigned>(random());
        copy(to.model, to.array);
        break;
      case 3:  // Drops an array that work may still be using.
        to.array = Array<unsigned>(size_, value % 2 == 0 ? Storage::shared : Storage::device);
        mix(to, from, value);
        break;
      case 4:
        until_no_error([&] { EXPECT_TRUE(from.array.to_vector() == from.model); });
        break;
      case 5:
        if (to.array.storage() == Storage::device) break;
        until_no_error([&] { to.array[cut] += value; });
        to.model[static_cast<std::size_t>(cut)] += value;
        break;
      case 6:
        ++failed_;
        fail_on(to.array);
        break;
      case 7:
        mix(to, from, value, {.queue = common_, .submit = value % 2 == 0});
        break;
      case 8:
        if (value % 4 == 0) std::thread([&] { mix(to, from, value); }).join();
        break;
      case 9:
        CommandBuffer().encode([&] { mix(to, from, value); }).replay(2);
        break;
      case 10:
        if (value % 16 == 0) device().trim();
        mix(to, to, value);
        break;
      default:
        mix(to, from, value);
    }
  }

  Index size_;
  std::array<Cell, 24> cells_;
  Queue common_;
  std::atomic<int> failed_ = 0;
  std::atomic<int> reported_ = 0;
};

void stress(Index size, int steps) {
  Stress shared(size);
  std::vector<std::jthread> threads;
  for (unsigned seed = 1; seed <= 8; ++seed) {
    threads.emplace_back([&shared, seed, steps] { shared.run(seed, steps); });
  }
  threads.clear();
  shared.finish();
}

TEST(EightThreads, SmallArraysMatchASerialModel) { stress(100, 2500); }
TEST(EightThreads, ArraysThatSpreadOverTheCoresMatchASerialModel) { stress(150'000, 100); }

}  // namespace
}  // namespace ingot::test
