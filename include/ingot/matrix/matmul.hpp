#pragma once

// Products of matrices, vectors and stacks of matrices, by NumPy's rules.

#include <type_traits>

#include <ingot/array/copy.hpp>
#include <ingot/detail/core/floating_point.hpp>
#include <ingot/detail/matrix/cpu_product.hpp>
#include <ingot/detail/matrix/gpu_product.hpp>
#include <ingot/detail/matrix/vector_product.hpp>
#include <ingot/expression/assign.hpp>

namespace ingot {

struct MatmulOptions {
  double alpha = 1;  ///< Scales the product.
  double beta = 0;   ///< Scales the destination's old elements, which are not read if it is 0.
  /// Lets a GPU cut `float` operands to 10 bits of fraction, for its tensor cores.
  bool relaxed_precision = false;
};

namespace panels {

constexpr int product_rank(int a, int b) { return a == 1 || b == 1 ? a + b - 2 : greater(a, b); }

/// That of the first that is an `Array`, or else this thread's.
template <class... Arrays>
Device device_of(const Arrays&... arrays) {
  Device first;
  const auto look = [&](const auto& array) {
    if constexpr (requires { array.device(); }) first = array.device();
    return requires { array.device(); };
  };
  return (look(arrays) || ...) ? first : device();
}

/// Kernels get only a view's pointer, so the launch cannot check it.
template <class... Arrays>
void check_views(const Arrays&... arrays) {
  const auto check = [](const auto& array) {
    if constexpr (!requires { array.device(); })
      detail::check_fits(detail::Erased(detail::view_of(array)));
  };
  (check(arrays), ...);
}

template <class A, class B>
constexpr bool can_multiply() {
  using T = typename A::value_type;
  constexpr bool typed = Element<T> && std::is_same_v<T, typename B::value_type>;
  constexpr bool ranked =
      lesser(A::rank, B::rank) >= 1 && greater(A::rank, B::rank) <= 2 + batch_rank;
  static_assert(typed,
                "matmul: both operands must be half, bfloat16, float or double, and of one type. "
                "Convert with eval(cast<T>(x))");
  static_assert(ranked, "matmul: an operand has 1 to 6 dimensions");
  return typed && ranked;
}

}  // namespace panels

/// Sets `c` to `epilogue(alpha * a * b + beta * c)`. The epilogue takes the value, and may also
/// take its row and column, or the number of its matrix and then those. `c` may overlap `a` and
/// `b`.
template <detail::ArrayOrView C, detail::ArrayOrView A, detail::ArrayOrView B,
          class F = panels::Unchanged>
void matmul(const C& c, const A& a, const B& b, const MatmulOptions& options = {},
            const F& epilogue = {}) {
  using T = typename A::value_type;
  using Sum = panels::SumOf<T>;
  using Out = typename C::element_type;
  if constexpr (!panels::can_multiply<A, B>()) {
    return;
  } else if constexpr (!panels::Element<Out>) {
    static_assert(sizeof(Out) == 0,
                  "matmul: the destination must be writable half, bfloat16, float or double");
  } else if constexpr (!panels::Epilogue<F, Sum>) {
    static_assert(sizeof(Out) == 0,
                  "matmul: an epilogue takes (value), (value, row, column) or (value, matrix, row, "
                  "column)");
  } else {
    panels::check_views(c, a, b);
    const Device on = panels::device_of(c, a, b);
    const panels::Problem problem = panels::describe_product(
        detail::Erased(detail::view_of(a)), detail::Erased(detail::view_of(b)),
        detail::Erased(detail::view_of(c)), on);
    if (c.empty()) return;
    const T* operands[] = {a.data(), b.data()};
    const panels::Stack<T> left{operands[problem.swapped ? 1 : 0], problem.rows, problem.depth,
                                problem.batch, problem.left};
    const panels::Stack<T> right{operands[problem.swapped ? 0 : 1], problem.columns, problem.depth,
                                 problem.batch, problem.right};
    const panels::Destination<Sum, Out, std::decay_t<F>> result{
        c.data(),
        problem.rows,
        problem.columns,
        problem.batch,
        problem.result,
        detail::converted_by_default<Sum>(options.alpha),
        detail::converted_by_default<Sum>(options.beta),
        epilogue,
        {problem.swapped}};
    if (!on.limits().interleaves_groups) {
      panels::multiply_on_cpu(problem, left, right, result);
      return;
    }
    if constexpr (!is_float16<T>) {
      if (panels::suits_vector_product(problem)) {
        panels::multiply_vector(problem, left, right, result, on);
        return;
      }
    }
    const panels::GpuPlan plan =
        panels::plan_for_gpu(problem, panels::element_of<T>(), options.relaxed_precision, on);
    panels::multiply_on_gpu(problem, plan, left, right, result, on);
  }
}

/// Sets `c` to `epilogue(a * b)`.
template <detail::ArrayOrView C, detail::ArrayOrView A, detail::ArrayOrView B, class F>
  requires panels::Epilogue<F, panels::SumOf<typename A::value_type>>
void matmul(const C& c, const A& a, const B& b, const F& epilogue) {
  ingot::matmul(c, a, b, MatmulOptions{}, epilogue);
}

/// A new row-major array on the operands' device.
template <detail::ArrayOrView A, detail::ArrayOrView B>
auto matmul(const A& a, const B& b, MatmulOptions options = {}) {
  constexpr int rank = panels::greater(panels::product_rank(A::rank, B::rank), 0);
  Shape<rank> extents{};
  if constexpr (panels::can_multiply<A, B>()) {
    panels::check_views(a, b);
    panels::product_shape(detail::Erased(detail::view_of(a)), detail::Erased(detail::view_of(b)),
                          extents.data());
  }
  Array<typename A::value_type, rank> c(extents, panels::device_of(a, b));
  options.beta = 0;  // There are no old elements.
  ingot::matmul(c, a, b, options);
  return c;
}

/// An operand that is an expression is evaluated first.
template <fused::ArrayLike A, fused::ArrayLike B>
  requires(!detail::ArrayOrView<A> || !detail::ArrayOrView<B>)
auto matmul(const A& a, const B& b, const MatmulOptions& options = {}) {
  if constexpr (detail::ArrayOrView<A>) {
    return ingot::matmul(a, ingot::eval(b), options);
  } else {
    return ingot::matmul(ingot::eval(a), b, options);
  }
}

}  // namespace ingot
