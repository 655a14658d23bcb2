// `new`, `delete` and the C library's allocation functions, over the heap's primitives.

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <new>

#include <ingot/core/errors.hpp>

using std::size_t;

extern "C" {
void* ingot_heap_allocate(size_t bytes, size_t alignment);
bool ingot_heap_free(void* memory);
size_t ingot_heap_room(void* memory);
bool ingot_in_heap(std::uintptr_t start, size_t bytes);
size_t ingot_heap_bytes();
[[noreturn]] void ingot_failure(int kind, const char* message, size_t index, size_t extent);
}

namespace {

constexpr size_t usual_alignment = 16;
/// `malloc` returns null for this much, as the host's does. For less it fails the thread, or a
/// program would take another path than on the host, and nobody would be told.
constexpr size_t absurd_bytes = size_t{1} << 40U;
constexpr int kind = static_cast<int>(ingot::FailureKind::memory);

[[gnu::always_inline]] inline void* allocate(size_t bytes, size_t alignment = usual_alignment) {
  void* memory = ingot_heap_allocate(bytes, alignment);
  if (memory != nullptr) return memory;
  ingot_failure(kind,
                "the heap is full. Set INGOT_HEAP_SIZE to a larger size, such as 4G, or allocate "
                "less at once",
                bytes, ingot_heap_bytes());
}

[[gnu::always_inline]] inline void deallocate(void* memory) {
  if (memory == nullptr || ingot_heap_free(memory)) return;
  if (ingot_in_heap(reinterpret_cast<std::uintptr_t>(memory), 1)) {
    ingot_failure(kind,
                  "it frees memory twice, or through a pointer that this launch did not get from "
                  "new or malloc, or it has written outside an allocation",
                  0, 0);
  }
  ingot_failure(kind,
                "it frees memory that is not the heap's. A borrowed container cannot be resized or "
                "freed in a kernel: size it before the launch, or work on a copy",
                0, 0);
}

bool is_alignment(size_t bytes) { return bytes != 0 && (bytes & (bytes - 1)) == 0; }

}  // namespace

#define INGOT_OPERATORS(form)                                                                     \
  void* operator new form(size_t bytes) { return allocate(bytes); }                               \
  void* operator new form(size_t bytes, std::align_val_t alignment) {                             \
    return allocate(bytes, static_cast<size_t>(alignment));                                       \
  }                                                                                               \
  void* operator new form(size_t bytes, const std::nothrow_t&) noexcept {                         \
    return ingot_heap_allocate(bytes, usual_alignment);                                           \
  }                                                                                               \
  void* operator new form(size_t bytes, std::align_val_t alignment,                               \
                          const std::nothrow_t&) noexcept {                                       \
    return ingot_heap_allocate(bytes, static_cast<size_t>(alignment));                            \
  }                                                                                               \
  void operator delete form(void* memory) noexcept { deallocate(memory); }                        \
  void operator delete form(void* memory, size_t) noexcept { deallocate(memory); }                \
  void operator delete form(void* memory, std::align_val_t) noexcept { deallocate(memory); }      \
  void operator delete form(void* memory, size_t, std::align_val_t) noexcept {                    \
    deallocate(memory);                                                                           \
  }                                                                                               \
  void operator delete form(void* memory, const std::nothrow_t&) noexcept { deallocate(memory); } \
  void operator delete form(void* memory, std::align_val_t, const std::nothrow_t&) noexcept {     \
    deallocate(memory);                                                                           \
  }
INGOT_OPERATORS()
INGOT_OPERATORS([])

extern "C" {

void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
  return bytes < absurd_bytes && is_alignment(alignment) ? allocate(bytes, alignment) : nullptr;
}

void* malloc(size_t bytes) noexcept { return aligned_alloc(usual_alignment, bytes); }
void* memalign(size_t alignment, size_t bytes) noexcept { return aligned_alloc(alignment, bytes); }
void free(void* memory) noexcept { deallocate(memory); }

int posix_memalign(void** result, size_t alignment, size_t bytes) noexcept {
  if (!is_alignment(alignment) || alignment < sizeof(void*)) return EINVAL;
  if (bytes >= absurd_bytes) return ENOMEM;
  *result = allocate(bytes, alignment);
  return 0;
}

void* calloc(size_t count, size_t size) noexcept {
  if (static_cast<__uint128_t>(count) * size >= absurd_bytes) return nullptr;
  return __builtin_memset(allocate(count * size), 0, count * size);
}

void* realloc(void* memory, size_t bytes) noexcept {
  if (memory == nullptr) return malloc(bytes);
  if (bytes >= absurd_bytes) return nullptr;
  const size_t room = ingot_heap_room(memory);
  if (bytes <= room && bytes > room / 2) return memory;
  void* moved = bytes == 0 ? nullptr : allocate(bytes);
  if (moved != nullptr) __builtin_memcpy(moved, memory, bytes < room ? bytes : room);
  deallocate(memory);
  return moved;
}
}
