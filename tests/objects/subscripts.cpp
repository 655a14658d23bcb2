// The containers of the standard library check their subscripts as a `View` does.

#include <algorithm>
#include <deque>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "subscripts.hpp"

namespace ingot::test {
namespace {

struct Triple {
  int x, y, z;
};

TEST(Subscripts, OfArraysSpansAndStringViewsAreChecked) {
  expect_checked(3, [](Index i) { return std::array{4, 5, 6}[i]; });
  expect_checked(2, [both = std::array<Triple, 2>{{{1, 2, 3}, {4, 5, 6}}}](Index i) {
    const Triple& one = both[i];
    return one.z;
  });
  expect_checked(4, [](Index i) {
    const std::array numbers{1, 2, 3, 4, 5};
    return std::max(std::span<const int>(numbers).first(4)[i], 2);
  });
  expect_checked(5, [](Index i) {
    const std::array numbers{1, 2, 3, 4, 5};
    return std::span(numbers)[i];
  });
  expect_checked(5, [](Index i) { return int{std::string_view("ingot")[i]}; });
}

/// Hands out a thread's own bytes. Its state moves the members of a container.
template <class T>
struct Arena {
  using value_type = T;  // NOLINT(readability-identifier-naming)
  explicit Arena(std::byte*& from) : next(&from) {}
  template <class U>
  explicit(false) Arena(const Arena<U>& other) : next(other.next) {}
  T* allocate(std::size_t count) {
    const std::size_t bytes = ((count * sizeof(T)) + 7) / 8 * 8;  // NOLINT(bugprone-sizeof-*)
    return reinterpret_cast<T*>(std::exchange(*next, *next + bytes));
  }
  void deallocate(T* /*data*/, std::size_t /*count*/) {}
  bool operator==(const Arena&) const = default;
  std::byte** next;
};

/// `f(container, i)` for a container of `count` copies of `value`.
template <class Container>
auto with(std::size_t count, typename Container::value_type value, auto f) {
  return [=](Index i) {
    alignas(8) std::array<std::byte, 2048> bytes;  // NOLINT(*-member-init)
    std::byte* next = bytes.data();
    Container container(count, value, Arena<int>(next));
    return static_cast<int>(f(container, i));
  };
}

using Triples = std::vector<Triple, Arena<Triple>>;
using Text = std::basic_string<char, std::char_traits<char>, Arena<char>>;

TEST(Subscripts, OfContainersThatOwnTheirElementsAreChecked) {
  expect_checked(7, with<Triples>(7, {1, 2, 3}, [](auto& v, Index i) { return ++v[i].y; }));
  expect_checked(70, with<std::vector<bool, Arena<bool>>>(
                         70, true, [](const auto& v, Index i) { return v[i]; }));
  expect_checked(49, with<std::deque<Triple, Arena<Triple>>>(50, {1, 2, 3}, [](auto& v, Index i) {
                   v.pop_front();
                   return v[i].z;
                 }));
  // The zero at the end may be read.
  expect_checked(21, with<Text>(20, 'a', [](auto& text, Index i) { return text[i]; }), 21, 20);
}

TEST(Subscripts, NeedAnElementAtTheEnds) {
  const auto emptied = [](auto f) {
    return with<Triples>(2, {1, 2, 3}, [=](Triples& v, Index i) {
      for (Index k = 0; k < i; ++k) v.pop_back();
      return f(v);
    });
  };
  expect_checked(2, emptied([](Triples& v) { return v.front().x; }), 0, 0);
  expect_checked(2, emptied([](Triples& v) { return v.back().z; }), 0, 0);
  expect_checked(3, emptied([](Triples& v) { return v.size(); }), 0, 0);
  const auto maybe = [](Index i) { return i < 2 ? std::optional(Triple{1, 2, 3}) : std::nullopt; };
  expect_checked(2, [=](Index i) { return (*maybe(i)).x; }, 0, 0);  // NOLINT(bugprone-unchecked-*)
  expect_checked(2, [=](Index i) { return maybe(i)->y; }, 0, 0);    // NOLINT(bugprone-unchecked-*)
}

TEST(Subscripts, MayGiveTheAddressOfTheEnd) {
  const auto out = zeros<int>(5);
  const auto sums = [=](Index i) {
    const std::array numbers{1, 2, 3};
    const std::span<const int> none = std::span(numbers).first(0);
    const int* end = &numbers[i];
    // NOLINTNEXTLINE(readability-container-data-pointer)
    for (const int* p = &none[0]; p != end; ++p) out[i] += *p;
    out[i] += std::accumulate(numbers.data(), &numbers[i], 0);
  };
  parallel_for(4, sums);
  EXPECT_EQ(out.to_vector(), (std::vector{0, 2, 6, 12, 0}));
  EXPECT_TRUE(throws<KernelException>([&] { parallel_for(5, sums); }, {"4", "3"}));
}

TEST(Subscripts, AreNotCheckedIfThatIsTurnedOff) {
  const auto out = zeros<int>(3);
  parallel_for({.options = {.bounds_checks = false}}, 3, [=](Index i) {
    const std::array numbers{1, 2, 3};
    out[i] = std::span<const int>(numbers).first(1)[i];
  });
  EXPECT_EQ(out.to_vector(), (std::vector{1, 2, 3}));
}

}  // namespace
}  // namespace ingot::test
