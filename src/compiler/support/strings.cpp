// The C library's functions that <algorithm>, <array> and <string_view> turn into.

#include <cstddef>

extern "C" {

int memcmp(const void* first, const void* second, std::size_t size) {
  const auto* a = static_cast<const unsigned char*>(first);
  const auto* b = static_cast<const unsigned char*>(second);
  for (std::size_t i = 0; i < size; ++i) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}

int bcmp(const void* first, const void* second, std::size_t size) {
  return memcmp(first, second, size);
}

const void* memchr(const void* memory, int value, std::size_t size) {
  const auto* bytes = static_cast<const unsigned char*>(memory);
  for (std::size_t i = 0; i < size; ++i) {
    if (bytes[i] == static_cast<unsigned char>(value)) return bytes + i;
  }
  return nullptr;
}

std::size_t strlen(const char* text) {
  std::size_t length = 0;
  while (text[length] != 0) ++length;
  return length;
}

int strcmp(const char* a, const char* b) {
  for (; *a != 0 && *a == *b; ++a) ++b;
  return static_cast<unsigned char>(*a) - static_cast<unsigned char>(*b);
}

// What _FORTIFY_SOURCE calls.
void* __memcpy_chk(void* to, const void* from, std::size_t size, std::size_t /*room*/) {
  return __builtin_memcpy(to, from, size);
}
void* __memmove_chk(void* to, const void* from, std::size_t size, std::size_t /*room*/) {
  return __builtin_memmove(to, from, size);
}
void* __memset_chk(void* to, int value, std::size_t size, std::size_t /*room*/) {
  return __builtin_memset(to, value, size);
}

int abs(int x) { return x < 0 ? -x : x; }
long labs(long x) { return x < 0 ? -x : x; }
long long llabs(long long x) { return x < 0 ? -x : x; }
}
