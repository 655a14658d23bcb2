// The parts of <cstdlib> and its kin that compute with integers. None sets errno.

#include <cstddef>
#include <limits>

extern "C" {
int isspace(int c);
int tolower(int c);
}

namespace {

using Unsigned = unsigned long;

template <class T>
struct Division {
  T quotient;
  T remainder;
};

/// Beyond every base if it is no digit.
int digit_of(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  return tolower(c) >= 'a' && tolower(c) <= 'z' ? tolower(c) - 'a' + 10 : 36;
}

struct Parsed {
  Unsigned size = 0;
  bool negative = false;
  bool overflows = false;
};

/// C23 added the prefix 0b.
Parsed parse(const char* text, const char** end, int base, bool c23) {
  Parsed number;
  if (base < 0 || base == 1 || base > 36) return number;
  const char* at = text;
  while (isspace(*at) != 0) ++at;
  number.negative = *at == '-';
  if (*at == '-' || *at == '+') ++at;
  const auto skip_prefix = [&](char letter, int its_base) {
    if ((base == 0 || base == its_base) && at[0] == '0' && tolower(at[1]) == letter &&
        digit_of(at[2]) < its_base) {
      at += 2;
      base = its_base;
    }
  };
  skip_prefix('x', 16);
  if (c23) skip_prefix('b', 2);
  if (base == 0) base = *at == '0' ? 8 : 10;
  const char* first = at;
  for (; digit_of(*at) < base; ++at) {
    number.overflows |= __builtin_mul_overflow(number.size, base, &number.size);
    number.overflows |= __builtin_add_overflow(number.size, digit_of(*at), &number.size);
  }
  if (end != nullptr) *end = at == first ? text : at;
  return number;
}

Unsigned as_unsigned(Parsed number) {
  if (number.overflows) return std::numeric_limits<Unsigned>::max();
  return number.negative ? -number.size : number.size;
}

long as_signed(Parsed number) {
  using Limits = std::numeric_limits<long>;
  if (number.overflows || number.size > Limits::max()) {
    return number.negative ? Limits::min() : Limits::max();
  }
  return static_cast<long>(as_unsigned(number));
}

using Compare = int (*)(const void*, const void*);

/// Two neighbouring stretches of sorted items.
struct Runs {
  std::size_t first;
  std::size_t middle;
  std::size_t last;
};

struct Sorter {
  /// How many items at the end of the first run belong behind as many at the start of the second.
  [[nodiscard]] std::size_t count_crossed(const Runs& runs) const {
    std::size_t low = 0;
    std::size_t high = __builtin_elementwise_min(runs.middle - runs.first, runs.last - runs.middle);
    while (low < high) {
      const std::size_t k = (low + high) / 2;
      const bool crossed =
          compare(items + ((runs.middle - 1 - k) * size), items + ((runs.middle + k) * size)) > 0;
      (crossed ? low : high) = crossed ? k + 1 : k;
    }
    return low;
  }

  /// Exchanging the crossed items leaves two merges. The shorter goes first, so few ever wait.
  void merge(Runs runs) const {
    Runs waiting[std::numeric_limits<std::size_t>::digits];
    for (std::size_t depth = 0;;) {
      const std::size_t crossed = count_crossed(runs);
      if (crossed == 0) {
        if (depth == 0) return;
        runs = waiting[--depth];
        continue;
      }
      char* low = items + ((runs.middle - crossed) * size);
      for (char* byte = low; byte != low + (crossed * size); ++byte) {
        const char kept = *byte;
        *byte = byte[crossed * size];
        byte[crossed * size] = kept;
      }
      const Runs front{runs.first, runs.middle - crossed, runs.middle};
      const Runs back{runs.middle, runs.middle + crossed, runs.last};
      const bool front_first = runs.middle - runs.first < runs.last - runs.middle;
      waiting[depth++] = front_first ? back : front;
      runs = front_first ? front : back;
    }
  }

  char* items;
  std::size_t size;
  Compare compare;
};

}  // namespace

extern "C" {

#define INGOT_ARITHMETIC(T, prefix)             \
  T prefix##abs(T x) { return x < 0 ? -x : x; } \
  Division<T> prefix##div(T x, T y) { return {x / y, x % y}; }

INGOT_ARITHMETIC(int, )
INGOT_ARITHMETIC(long, l)
INGOT_ARITHMETIC(long, ll)
INGOT_ARITHMETIC(long, imax)

#define INGOT_PARSER(name, convert)                                    \
  auto name(const char* text, const char** end, int base) {            \
    return convert(parse(text, end, base, false));                     \
  }                                                                    \
  auto __isoc23_##name(const char* text, const char** end, int base) { \
    return convert(parse(text, end, base, true));                      \
  }

INGOT_PARSER(strtol, as_signed)
INGOT_PARSER(strtoll, as_signed)
INGOT_PARSER(strtoimax, as_signed)
INGOT_PARSER(strtoul, as_unsigned)
INGOT_PARSER(strtoull, as_unsigned)
INGOT_PARSER(strtoumax, as_unsigned)

long atol(const char* text) { return strtol(text, nullptr, 10); }
long atoll(const char* text) { return strtol(text, nullptr, 10); }
int atoi(const char* text) { return static_cast<int>(strtol(text, nullptr, 10)); }

int ffs(int x) { return __builtin_ffs(x); }
int ffsl(long x) { return __builtin_ffsl(x); }
int ffsll(long x) { return __builtin_ffsl(x); }

/// glibc's: 11, 10 and 10 bits from three steps of C's example generator.
int rand_r(unsigned* seed) {
  const auto draw = [&](unsigned bits) {
    *seed = (*seed * 1103515245) + 12345;
    return (*seed >> 16U) % (1U << bits);
  };
  const unsigned high = draw(11);
  const unsigned middle = draw(10);
  return static_cast<int>((high << 20U) | (middle << 10U) | draw(10));
}

const void* bsearch(const void* key, const char* items, std::size_t count, std::size_t size,
                    Compare compare) {
  for (std::size_t low = 0, high = count; low < high;) {
    const std::size_t middle = (low + high) / 2;
    const int order = compare(key, items + (middle * size));
    if (order == 0) return items + (middle * size);
    (order < 0 ? high : low) = order < 0 ? middle : middle + 1;
  }
  return nullptr;
}

/// By merging in place, since glibc's keeps equal items in order too, and this needs no heap.
void qsort(char* items, std::size_t count, std::size_t size, Compare compare) {
  const Sorter sorter{items, size, compare};
  for (std::size_t run = 1; run < count; run *= 2) {
    for (std::size_t first = 0; first + run < count; first += 2 * run)
      sorter.merge({first, first + run, __builtin_elementwise_min(first + (2 * run), count)});
  }
}
}
