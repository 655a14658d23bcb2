// <cstring>, and the C library's functions that <algorithm>, <array> and <string_view> turn into.

#include <cstddef>

extern "C" int tolower(int c);

namespace {

constexpr std::size_t unlimited = ~std::size_t{0};

int as_is(int c) { return c; }

[[gnu::always_inline]] inline int compare(const char* a, const char* b, std::size_t most,
                                          int (*fold)(int)) {
  for (std::size_t i = 0; i < most; ++i) {
    const int order =
        fold(static_cast<unsigned char>(a[i])) - fold(static_cast<unsigned char>(b[i]));
    if (order != 0 || a[i] == 0) return order;
  }
  return 0;
}

}  // namespace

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

int strncmp(const char* a, const char* b, std::size_t most) { return compare(a, b, most, as_is); }
int strcmp(const char* a, const char* b) { return strncmp(a, b, unlimited); }
int strncasecmp(const char* a, const char* b, std::size_t most) {
  return compare(a, b, most, tolower);
}
int strcasecmp(const char* a, const char* b) { return strncasecmp(a, b, unlimited); }

std::size_t strnlen(const char* text, std::size_t most) {
  std::size_t length = 0;
  while (length < most && text[length] != 0) ++length;
  return length;
}

const void* memrchr(const unsigned char* bytes, int value, std::size_t size) {
  while (size-- > 0) {
    if (bytes[size] == static_cast<unsigned char>(value)) return bytes + size;
  }
  return nullptr;
}

const void* strchr(const char* text, int c) { return memchr(text, c, strlen(text) + 1); }
const void* strrchr(const char* text, int c) {
  return memrchr(reinterpret_cast<const unsigned char*>(text), c, strlen(text) + 1);
}

const char* strstr(const char* text, const char* part) {
  for (const std::size_t length = strlen(part); strncmp(text, part, length) != 0; ++text) {
    if (*text == 0) return nullptr;
  }
  return text;
}

std::size_t strspn(const char* text, const char* set) {
  std::size_t length = 0;
  while (text[length] != 0 && strchr(set, text[length]) != nullptr) ++length;
  return length;
}

std::size_t strcspn(const char* text, const char* set) {
  std::size_t length = 0;
  while (strchr(set, text[length]) == nullptr) ++length;
  return length;
}

const char* strpbrk(const char* text, const char* set) {
  text += strcspn(text, set);
  return *text == 0 ? nullptr : text;
}

char* strtok_r(char* text, const char* separators, char** rest) {
  if (text == nullptr) text = *rest;
  text += strspn(text, separators);
  *rest = text + strcspn(text, separators);
  if (*text == 0) return nullptr;
  if (**rest != 0) *(*rest)++ = 0;
  return text;
}

char* stpcpy(char* to, const char* from) {
  for (; *from != 0; ++from) *to++ = *from;
  *to = 0;
  return to;
}

char* strcpy(char* to, const char* from) {
  stpcpy(to, from);
  return to;
}

char* strncpy(char* to, const char* from, std::size_t size) {
  const std::size_t length = strnlen(from, size);
  for (std::size_t i = 0; i < size; ++i) to[i] = i < length ? from[i] : '\0';
  return to;
}

char* strncat(char* to, const char* from, std::size_t most) {
  const std::size_t length = strnlen(from, most);
  strncpy(to + strlen(to), from, length)[length] = 0;
  return to;
}

char* strcat(char* to, const char* from) { return strncat(to, from, unlimited); }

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
char* __strcpy_chk(char* to, const char* from, std::size_t /*room*/) { return strcpy(to, from); }
char* __stpcpy_chk(char* to, const char* from, std::size_t /*room*/) { return stpcpy(to, from); }
char* __strcat_chk(char* to, const char* from, std::size_t /*room*/) { return strcat(to, from); }
char* __strncpy_chk(char* to, const char* from, std::size_t size, std::size_t /*room*/) {
  return strncpy(to, from, size);
}
char* __strncat_chk(char* to, const char* from, std::size_t most, std::size_t /*room*/) {
  return strncat(to, from, most);
}
}
