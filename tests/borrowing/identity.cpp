// A borrowed object keeps its class, its alignment, its neighbours' bits and its address.

#include <atomic>
#include <bit>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

using Ints = std::vector<int>;

struct Source {
  virtual ~Source() = default;
  [[nodiscard]] virtual int at(Index i) const = 0;
};
struct Table : Source {
  Ints values{4, 5, 6};
  [[nodiscard]] int at(Index i) const override { return values[i]; }
};

void read_last(const Source& source, std::span<int> out) { out[0] = source.at(2); }

TEST(BorrowedIdentity, AnArgumentIsNotSliced) {
  const Table table;
  Ints out(3);
  parallel_for(
      3, [&](Index i, const Source& source) { out[i] = source.at(i); },
      static_cast<const Source&>(table));
  EXPECT_EQ(out, table.values);
  launch<read_last>({}, table, out);
  EXPECT_EQ(out[0], 6);

  struct Shared {
    int numbers[3]{1, 2, 3};
  };
  struct Middle : virtual Shared {};
  struct Whole : Middle {
    long padding[4]{};
  } whole;
  parallel_for(
      3, [&](Index i, const Middle& middle) { out[i] = middle.numbers[i]; },
      static_cast<const Middle&>(whole));
  EXPECT_EQ(out, (Ints{1, 2, 3}));
}

int global_numbers[4];

TEST(BorrowedIdentity, AGlobalIsTheSameThroughASpan) {
  const std::span<int> alias(global_numbers);
  Ints out(1);
  parallel_for(1, [&](Index i) {
    alias[i + 1] = 5;
    out[0] = global_numbers[i + 1];
  });
  EXPECT_EQ(out[0], 5);
}

TEST(BorrowedIdentity, ThreadsShareTheWordsOfAVectorOfBool) {
  std::vector<bool> flags(10'000, true);
  parallel_for(flags.size(), [&](Index i) { flags[i] = i % 3 == 0; });
  for (std::size_t i = 0; i < flags.size(); ++i) ASSERT_EQ(flags[i], i % 3 == 0) << i;
}

TEST(BorrowedIdentity, AlignmentIsKept) {
  struct alignas(1024) Page {
    std::uintptr_t misalignment = 1;
  };
  std::vector<Page> pages(3);
  parallel_for(3, [&](Index i) {
    const Page* volatile hidden = &pages[i];
    pages[i].misalignment = std::bit_cast<std::uintptr_t>(+hidden) % alignof(Page);
  });
  for (const Page& page : pages) EXPECT_EQ(page.misalignment, 0);
}

TEST(BorrowedIdentity, AddressesComeBackFromAnyHolder) {
  const std::string_view text = "a view of a literal";
  std::vector<std::optional<std::string_view>> views(2);
  std::atomic<const char*> last = nullptr;
  parallel_for(2, [&](Index i) {
    views[i] = text.substr(i);
    if (i == 1) last = &text[i];
  });
  EXPECT_EQ(views[1].value_or("").data(), &text[1]);
  EXPECT_EQ(last.load(), &text[1]);
}

TEST(BorrowedIdentity, DataBesideAHiddenContainerMayChange) {
  std::vector<std::variant<int, Ints>> choices{1, Ints{2}};
  parallel_for(2, [&](Index i) {
    ++(choices[i].index() == 0 ? std::get<0>(choices[i]) : std::get<1>(choices[i])[0]);
  });
  EXPECT_EQ(choices, (std::vector<std::variant<int, Ints>>{2, Ints{3}}));
  const std::function<int()> count = [calls = 0]() mutable { return ++calls; };
  parallel_for(1, [&](Index) { count(); });
  EXPECT_EQ(count(), 2);
}

TEST(BorrowedIdentity, AFailedThreadLeavesOwnersCountsAlone) {
  const auto shared = std::make_shared<Ints>(2);
  const auto body = [&](Index i) {
    const std::shared_ptr<Ints> copy = i > 0 ? shared : nullptr;
    if (copy) (*copy)[i] = 1;
  };
  EXPECT_THROW(parallel_for(4, body), KernelException);
  EXPECT_EQ(shared.use_count(), 1);
}

}  // namespace
}  // namespace ingot::test
