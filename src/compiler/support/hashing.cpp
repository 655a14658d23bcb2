// The parts of std::hash and of the unordered containers that libstdc++ keeps in its library. They
// must give the host's very numbers, since those decide the order of a container's elements.

#include <cstddef>
#include <unordered_map>

using std::size_t;

/// The counts of buckets that the host's library uses, rising. `define_library_data` lists them.
extern "C" const size_t ingot_bucket_counts[];

namespace {

size_t little_endian(const unsigned char* bytes, size_t count) {
  size_t word = 0;
  while (count > 0) word = (word << 8U) | bytes[--count];
  return word;
}

size_t mix(size_t word) { return word ^ (word >> 47U); }

size_t whole(double real) { return real < 0x1p64 ? static_cast<size_t>(real) : ~size_t{0}; }

}  // namespace

namespace std {

/// Austin Appleby's MurmurHash64A.
size_t _Hash_bytes(const void* data, size_t size, size_t seed) {
  constexpr size_t factor = 0xc6a4'a793'5bd1'e995;
  const auto* bytes = static_cast<const unsigned char*>(data);
  size_t hash = seed ^ (size * factor);
  for (; size >= 8; size -= 8, bytes += 8)
    hash = (hash ^ (mix(little_endian(bytes, 8) * factor) * factor)) * factor;
  if (size > 0) hash = (hash ^ little_endian(bytes, size)) * factor;
  return mix(mix(hash) * factor);
}

size_t __detail::_Prime_rehash_policy::_M_next_bkt(size_t least) const {
  if (least == 0) return 1;
  const size_t* count = ingot_bucket_counts;
  while (*count < least) ++count;
  _M_next_resize = whole(static_cast<double>(*count) * _M_max_load_factor);
  return *count;
}

pair<bool, size_t> __detail::_Prime_rehash_policy::_M_need_rehash(size_t buckets, size_t elements,
                                                                  size_t added) const {
  constexpr size_t first_room = 11;
  elements += added;
  if (elements <= _M_next_resize) return {false, 0};
  if (_M_next_resize == 0 && elements < first_room) elements = first_room;
  const double needed = static_cast<double>(elements) / _M_max_load_factor;
  if (needed >= static_cast<double>(buckets))
    return {true, _M_next_bkt(max(whole(needed) + 1, buckets * _S_growth_factor))};
  _M_next_resize = whole(static_cast<double>(buckets) * _M_max_load_factor);
  return {false, 0};
}

}  // namespace std
