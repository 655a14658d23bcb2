// The parts of std::string and std::valarray that libstdc++ keeps in its library.

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <valarray>

using std::size_t;

// A file that is compiled without optimisation calls their constructors and destructors.
template class std::allocator<char>;
template class std::allocator<wchar_t>;

namespace {

/// Replaces `old` characters at `place`, which `tail` more follow, by some of the same string's.
template <class Char>
void replace_within(Char* place, size_t old, const Char* text, size_t length, size_t tail) {
  const auto move = [](Char* to, const Char* from, size_t count) {
    __builtin_memmove(to, from, count * sizeof(Char));
  };
  if (length <= old) move(place, text, length);
  move(place + length, place + old, tail);
  if (length <= old) return;
  // What lay in the tail has moved with it.
  const size_t unmoved = std::clamp<std::ptrdiff_t>(place + old - text, 0, length);
  move(place, text, unmoved);
  move(place + unmoved, text + unmoved + (length - old), length - unmoved);
}

}  // namespace

// `basic_string::_M_replace_cold`, which came with libstdc++ 13.
#define INGOT_REPLACE(Char, letter)                                                              \
  void replace_cold(void*, Char*, size_t, const Char*, size_t,                                   \
                    size_t) asm("_ZNSt7__cxx1112basic_stringI" letter "St11char_traitsI" letter  \
                                "ESaI" letter "EE15_M_replace_coldEP" letter "mPK" letter "mm"); \
  void replace_cold(void*, Char* place, size_t old, const Char* text, size_t length,             \
                    size_t tail) {                                                               \
    replace_within(place, old, text, length, tail);                                              \
  }
INGOT_REPLACE(char, "c")
INGOT_REPLACE(wchar_t, "w")

std::gslice::_Indexer::_Indexer(size_t start, const valarray<size_t>& sizes,
                                const valarray<size_t>& strides)
    : _M_count(1), _M_start(start), _M_size(sizes), _M_stride(strides) {
  size_t count = sizes.size() == 0 ? 0 : 1;
  for (const size_t size : sizes) count *= size;
  _M_index.resize(count, start);
  for (size_t i = 0; i < count; ++i) {
    for (size_t axis = sizes.size(), rest = i; axis-- > 0; rest /= sizes[axis])
      _M_index[i] += rest % sizes[axis] * strides[axis];
  }
}
