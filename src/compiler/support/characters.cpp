// <cctype> in the "C" locale, with glibc's bits for true.

#include <array>

namespace {

constexpr bool within(int c, int first, int last) { return c >= first && c <= last; }

constexpr bool is_upper(int c) { return within(c, 'A', 'Z'); }
constexpr bool is_lower(int c) { return within(c, 'a', 'z'); }
constexpr bool is_alpha(int c) { return is_upper(c) || is_lower(c); }
constexpr bool is_digit(int c) { return within(c, '0', '9'); }
constexpr bool is_xdigit(int c) { return is_digit(c) || within(c | 32, 'a', 'f'); }
constexpr bool is_space(int c) { return c == ' ' || within(c, '\t', '\r'); }
constexpr bool is_print(int c) { return within(c, ' ', '~'); }
constexpr bool is_graph(int c) { return within(c, '!', '~'); }
constexpr bool is_blank(int c) { return c == ' ' || c == '\t'; }
constexpr bool is_cntrl(int c) { return within(c, 0, 31) || c == 127; }
constexpr bool is_alnum(int c) { return is_alpha(c) || is_digit(c); }
constexpr bool is_punct(int c) { return is_graph(c) && !is_alnum(c); }

/// glibc takes a negative `char` for the unsigned one, unless it is EOF.
constexpr int as_byte(int c) { return within(c, -128, -2) ? c + 256 : c; }
constexpr int to_upper(int c) { return is_lower(c) ? c - 32 : as_byte(c); }
constexpr int to_lower(int c) { return is_upper(c) ? c + 32 : as_byte(c); }

// clang-format off
#define INGOT_CLASSES(X)                                                                 \
  X(blank, 0x1) X(cntrl, 0x2) X(punct, 0x4) X(alnum, 0x8) X(upper, 0x100) X(lower, 0x200) \
  X(alpha, 0x400) X(digit, 0x800) X(xdigit, 0x1000) X(space, 0x2000) X(print, 0x4000)     \
  X(graph, 0x8000)
// clang-format on

#define INGOT_BIT(name, bit) | (is_##name(c) ? bit : 0)
constexpr int classes_of(int c) { return 0 INGOT_CLASSES(INGOT_BIT); }

/// What glibc's inline functions index, from -128 to 255.
template <class T, int (*entry)(int)>
struct Table {
  static constexpr std::array<T, 384> entries = [] {
    std::array<T, 384> all{};
    for (int c = -128; c < 256; ++c) all[c + 128] = static_cast<T>(entry(c));
    return all;
  }();
  static constexpr const T* middle = entries.data() + 128;
};

}  // namespace

extern "C" {

#define INGOT_TEST(name, bit) \
  int is##name(int c) { return is_##name(c) ? bit : 0; }
INGOT_CLASSES(INGOT_TEST)

int isascii(int c) { return within(c, 0, 127) ? 1 : 0; }
int toascii(int c) { return c & 127; }
int toupper(int c) { return to_upper(c); }
int tolower(int c) { return to_lower(c); }

const void* __ctype_b_loc() { return &Table<unsigned short, classes_of>::middle; }
const void* __ctype_toupper_loc() { return &Table<int, to_upper>::middle; }
const void* __ctype_tolower_loc() { return &Table<int, to_lower>::middle; }
}
