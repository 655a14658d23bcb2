// The C library's functions that std::wstring turns into.

#include <cstddef>

using std::size_t;

extern "C" {

size_t wcslen(const wchar_t* text) {
  size_t length = 0;
  while (text[length] != 0) ++length;
  return length;
}

int wmemcmp(const wchar_t* a, const wchar_t* b, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    if (a[i] != b[i]) return a[i] < b[i] ? -1 : 1;
  }
  return 0;
}

const wchar_t* wmemchr(const wchar_t* text, wchar_t value, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    if (text[i] == value) return text + i;
  }
  return nullptr;
}

wchar_t* wmemset(wchar_t* to, wchar_t value, size_t count) {
  for (size_t i = 0; i < count; ++i) to[i] = value;
  return to;
}

void* wmemcpy(wchar_t* to, const wchar_t* from, size_t count) {
  return __builtin_memcpy(to, from, count * sizeof(wchar_t));
}

void* wmemmove(wchar_t* to, const wchar_t* from, size_t count) {
  return __builtin_memmove(to, from, count * sizeof(wchar_t));
}
}
