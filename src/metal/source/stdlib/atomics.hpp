// <metal_atomic>, <metal_compute> and <metal_logging>.

namespace metal {

enum class mem_flags {
  mem_none = 0,
  mem_device = 1,
  mem_threadgroup = 2,
  mem_texture = 4,
  mem_threadgroup_imageblock = 8,
  mem_object_data = 16,
};

constexpr mem_flags operator|(mem_flags a, mem_flags b) { return mem_flags(int(a) | int(b)); }
constexpr mem_flags operator&(mem_flags a, mem_flags b) { return mem_flags(int(a) & int(b)); }

enum memory_order {
  memory_order_relaxed = __ATOMIC_RELAXED,
  memory_order_acquire = __ATOMIC_ACQUIRE,
  memory_order_release = __ATOMIC_RELEASE,
  memory_order_acq_rel = __ATOMIC_ACQ_REL,
  memory_order_seq_cst = __ATOMIC_SEQ_CST,
};

/// Numbered as `ingot::thread_scope` is.
enum thread_scope {
  thread_scope_thread,
  thread_scope_simdgroup,
  thread_scope_threadgroup,
  thread_scope_device,
};

inline void atomic_thread_fence(mem_flags flags, memory_order order,
                                thread_scope scope = thread_scope_device) {
  if (flags == mem_flags::mem_none || order == memory_order_relaxed) return;
  // No thread outside the group can see threadgroup memory.
  const bool narrow = flags == mem_flags::mem_threadgroup && scope == thread_scope_device;
  ingot_fence(order, narrow ? thread_scope_threadgroup : scope);
}

inline void threadgroup_barrier(mem_flags flags, memory_order order = memory_order_seq_cst,
                                thread_scope scope = thread_scope_threadgroup) {
  if (scope > thread_scope_threadgroup) atomic_thread_fence(flags, order, scope);
  ingot_barrier();
  if (scope > thread_scope_threadgroup) atomic_thread_fence(flags, order, scope);
}

inline void simdgroup_barrier(mem_flags flags, memory_order order = memory_order_seq_cst,
                              thread_scope scope = thread_scope_simdgroup) {
  if (scope > thread_scope_simdgroup) atomic_thread_fence(flags, order, scope);
  ingot_simd_barrier(ingot_simd_active());
  if (scope > thread_scope_simdgroup) atomic_thread_fence(flags, order, scope);
}

template <class T>
struct atomic {
  using __type = T;
  T __value;
};

using atomic_bool = atomic<bool>;
using atomic_int = atomic<int>;
using atomic_uint = atomic<uint>;
using atomic_ulong = atomic<ulong>;
using atomic_float = atomic<float>;

// A load takes the acquire part of an order, and a store the release part.

constexpr memory_order __load_order(memory_order order) {
  if (order == memory_order_release) return memory_order_relaxed;
  return order == memory_order_acq_rel ? memory_order_acquire : order;
}

constexpr memory_order __store_order(memory_order order) {
  if (order == memory_order_acquire) return memory_order_relaxed;
  return order == memory_order_acq_rel ? memory_order_release : order;
}

// `A` is an `atomic` in some address space. An ordered operation orders every kind of memory, which
// covers whatever the flags select.

template <class A, class T = typename A::__type>
T atomic_load_explicit(A* object, memory_order order, mem_flags = {}) {
  T value;
  __atomic_load((T*)&object->__value, &value, __load_order(order));
  return value;
}

template <class A>
void atomic_store_explicit(A* object, typename A::__type value, memory_order order,
                           mem_flags = {}) {
  __atomic_store((typename A::__type*)&object->__value, &value, __store_order(order));
}

template <class A, class T = typename A::__type>
T atomic_exchange_explicit(A* object, typename A::__type value, memory_order order,
                           mem_flags = {}) {
  T old;
  __atomic_exchange((T*)&object->__value, &value, &old, order);
  return old;
}

template <class A, class T = typename A::__type>
bool atomic_compare_exchange_weak_explicit(A* object, typename A::__type* expected,
                                           typename A::__type desired, memory_order success,
                                           memory_order failure, mem_flags = {}) {
  return __atomic_compare_exchange((T*)&object->__value, expected, &desired, false, success,
                                   __load_order(failure));
}

#define __INGOT_ATOMIC(op)                                                                \
  template <class A, class T = typename A::__type>                                        \
  T atomic_fetch_##op##_explicit(A* object, typename A::__type value, memory_order order, \
                                 mem_flags = {}) {                                        \
    return __atomic_fetch_##op((T*)&object->__value, value, order);                       \
  }
__INGOT_ATOMIC(add)
__INGOT_ATOMIC(sub)
__INGOT_ATOMIC(and)
__INGOT_ATOMIC(or)
__INGOT_ATOMIC(xor)
__INGOT_ATOMIC(min)
__INGOT_ATOMIC(max)

template <class A>
void atomic_min_explicit(A* object, typename A::__type value, memory_order order, mem_flags = {}) {
  atomic_fetch_min_explicit(object, value, order);
}

template <class A>
void atomic_max_explicit(A* object, typename A::__type value, memory_order order, mem_flags = {}) {
  atomic_fetch_max_explicit(object, value, order);
}

/// Drops its messages, as Metal does unless a library is built with logging enabled.
struct os_log {
  constexpr os_log(const char* /*subsystem*/, const char* /*category*/) {}
  void log(const char*, auto...) const {}
  void log_debug(const char*, auto...) const {}
  void log_info(const char*, auto...) const {}
  void log_error(const char*, auto...) const {}
  void log_fault(const char*, auto...) const {}
};

inline constexpr os_log os_log_default("", "");

}  // namespace metal
