#pragma once

#include <utility>

namespace ingot::detail {

/// Holds a `std::shared_ptr` that the library made. <memory> brings in <ostream>, and would add a
/// tenth to the time that a small file takes to compile.
template <class T>
class Shared {
 public:
  Shared() = default;
  template <class Pointer, class = typename Pointer::weak_type>
  Shared(Pointer pointer) : object_(pointer.get()), count_(new Kept<Pointer>(std::move(pointer))) {}
  Shared(const Shared& other) noexcept : object_(other.object_), count_(other.count_) {
    if (count_ != nullptr) __atomic_add_fetch(&count_->handles, 1, __ATOMIC_RELAXED);
  }
  Shared& operator=(Shared other) noexcept {
    std::swap(object_, other.object_);
    std::swap(count_, other.count_);
    return *this;
  }
  ~Shared() {
    if (count_ != nullptr && __atomic_sub_fetch(&count_->handles, 1, __ATOMIC_ACQ_REL) == 0) {
      delete count_;
    }
  }

  [[nodiscard]] T* get() const { return object_; }
  T* operator->() const { return object_; }
  auto& operator*() const { return *object_; }

 private:
  struct Count {
    virtual ~Count() = default;
    long handles = 1;
  };
  template <class Pointer>
  struct Kept : Count {
    explicit Kept(Pointer kept) : pointer(std::move(kept)) {}
    Pointer pointer;
  };

  T* object_ = nullptr;
  Count* count_ = nullptr;
};

}  // namespace ingot::detail
