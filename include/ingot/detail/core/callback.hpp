#pragma once

namespace ingot::detail {

/// A borrowed callable, for a function of the library to call before it returns.
class Callback {
 public:
  template <class F>
  Callback(F* callable)
      : callable_(callable),
        call_([](const void* erased) { (*static_cast<F*>(const_cast<void*>(erased)))(); }) {}

  void operator()() const { call_(callable_); }

 private:
  const void* callable_;
  void (*call_)(const void*);
};

}  // namespace ingot::detail
