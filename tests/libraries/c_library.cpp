// The parts of the C library that only compute, against the host's.

#include <array>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cinttypes>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "agree.hpp"

// NOLINTBEGIN(*-insecureAPI.*, cert-err34-c, bugprone-unchecked-string-to-number-conversion)
namespace ingot::test {
namespace {

auto classes(Index i) {
  const int c = static_cast<int>(i) - 1;
  return std::array{std::isalnum(c), std::isalpha(c), std::isblank(c), std::iscntrl(c),
                    std::isdigit(c), std::isgraph(c), std::islower(c), std::isprint(c),
                    std::ispunct(c), std::isspace(c), std::isupper(c), std::tolower(c),
                    std::toupper(c), std::isxdigit(c)};
}

TEST(CLibrary, ClassifiesCharacters) { expect_as_on_host<classes>(257); }

auto divisions(Index i) {
  const int n = static_cast<int>(i) - 20;
  const auto small = std::div(n, 7);
  const auto large = std::div(n * 10'000'000'000L, -7L);
  const auto largest = std::lldiv(n, 3);
  return std::array<long long, 8>{small.quot,   small.rem,   large.quot,   large.rem,
                                  largest.quot, largest.rem, std::labs(n), std::imaxabs(n)};
}

int divides_by_index(Index i) { return std::div(5, static_cast<int>(i)).quot; }

TEST(CLibrary, Divides) {
  expect_as_on_host<divisions>(40);
  EXPECT_TRUE(
      throws<KernelException>([] { in_kernel<divides_by_index>(2); }, {"division by zero"}));
}

constexpr char texts[][24] = {"",    "  -12ab", "0x1Fg", "0x", "+017", "-9223372036854775809",
                              "AB,", "ab",      "a,b,,", "-",  "zZ",   "18446744073709551616"};
constexpr Index count = std::size(texts);

auto numbers(Index i) {
  const char* text = texts[i % count];
  const int base = std::array{0, 10, 16, 36}[i / count];
  char* end = nullptr;
  const long value = std::strtol(text, &end, base);
  std::array<char, 72> digits{};
  char* last = std::to_chars(digits.begin(), digits.end(), value, base == 0 ? 2 : base).ptr;
  long back = 0;
  std::from_chars(digits.data(), last, back, base == 0 ? 2 : base);
  auto seed = static_cast<unsigned>(i);
  return std::array<long, 7>{
      value,           end - text,           static_cast<long>(std::strtoull(text, nullptr, base)),
      std::atoi(text), last - digits.data(), back,
      rand_r(&seed)};
}

TEST(CLibrary, ConvertsIntegers) { expect_as_on_host<numbers>(4 * count); }

auto searches(Index i) {
  const char* a = texts[i % count];
  const char* b = texts[i / count];
  const auto sign = [](int order) -> long { return order < 0 ? -1 : std::min(order, 1); };
  const auto place = [&](const char* at) { return at == nullptr ? -1 : at - a; };
  return std::array<long, 9>{sign(std::strcmp(a, b)),
                             sign(std::strncmp(a, b, 2)),
                             sign(strncasecmp(a, b, 2)),
                             place(std::strchr(a, b[0])),
                             place(std::strrchr(a, b[1])),
                             place(std::strstr(a, b)),
                             place(std::strpbrk(a, b)),
                             static_cast<long>(std::strspn(a, b)),
                             static_cast<long>(std::strcspn(a, b))};
}

auto copies(Index i) {
  std::array<char, 64> text{};
  text.fill('#');
  std::strncpy(&text[56], texts[i % count], 6);
  std::strncat(std::strcat(std::strcpy(text.data(), texts[i % count]), ","), texts[i / count], 4);
  char* rest = nullptr;
  for (char* word = strtok_r(text.data(), ",", &rest); word != nullptr;
       word = strtok_r(nullptr, ",", &rest)) {
    ++*word;
  }
  return text;
}

TEST(CLibrary, HandlesStrings) {
  expect_as_on_host<searches>(count * count);
  expect_as_on_host<copies>(count * count);
}

auto sorted(Index i) {
  std::array<Index, 9> items{};
  for (Index k = 0; k < 8; ++k) items[k] = (i + (k * k * 7)) % 23;
  const auto order = [](const void* a, const void* b) {
    return static_cast<int>(*static_cast<const Index*>(a) - *static_cast<const Index*>(b));
  };
  std::qsort(items.data(), 8, sizeof(Index), order);
  const Index key = 7;
  items[8] = std::bsearch(&key, items.data(), 8, sizeof(Index), order) == nullptr ? 0 : 1;
  return items;
}

TEST(CLibrary, SortsAndSearches) { expect_as_on_host<sorted>(23); }

/// Sorts by the upper bits alone, so that the lower ones show whether equal items keep their order.
std::array<unsigned, 999> sorted_by_key(Index i) {
  std::array<unsigned, 999> items{};
  auto seed = static_cast<unsigned>(i);
  for (unsigned k = 0; k < items.size(); ++k) items[k] = (rand_r(&seed) % (1 + (i * i)) << 10U) + k;
  std::qsort(items.data(), items.size() - i, sizeof(unsigned), [](const void* a, const void* b) {
    const auto key = [](const void* item) { return *static_cast<const int*>(item) / 1024; };
    return key(a) - key(b);
  });
  return items;
}

TEST(CLibrary, SortsManyItemsAndKeepsEqualOnesInOrder) { expect_as_on_host<sorted_by_key>(30); }

double apply(double (*f)(double), double x) { return f(x); }

/// GLM calls them like this.
double through_pointers(Index i) {
  const double x = static_cast<double>(i) / 3;
  return apply(std::floor, x) + apply(std::sqrt, x) + apply(std::round, x) + apply(std::fabs, -x);
}

TEST(CLibrary, HasFunctionsThatAreCalledThroughPointers) { expect_as_on_host<through_pointers>(9); }

TEST(CLibrary, ThatNeedsTheHostIsRefusedWithAWayOut) {
  const Array<int> out(1);
  const auto kernel = [=] {
    std::mutex mutex;
    const std::scoped_lock lock(mutex);
    out[0] = errno + static_cast<int>(lrand48());
  };
  EXPECT_TRUE(
      throws<CompileError>([&] { launch({}, kernel); },
                           {"a mutex", "an atomic", "uses errno", "an engine of <random>"}));
}

}  // namespace
}  // namespace ingot::test
// NOLINTEND(*-insecureAPI.*, cert-err34-c, bugprone-unchecked-string-to-number-conversion)
