// Each misuse gives one error, which says what would work.

#include <ingot/ingot.hpp>

using namespace ingot;

// expected-error@*:* {{the elements must be half, bfloat16 or float}}
SimdgroupMatrix<double, 8, 8> wide;
// expected-error@*:* {{the shape must be 8 by 8}}
SimdgroupMatrix<float, 16, 8> tall;

// expected-error@*:* {{M and N must be at least 1}}
Matmul2D<{0, 8}> flat;
// expected-error@*:* {{K must be at least 1, or -1}}
Matmul2D<{8, 8, 0}> shallow;
// expected-error@*:* {{1 to 32 SIMD-groups}}
Matmul2D<{8, 8}, 33> crowded;

void misuse(Array<float, 2> floats, Array<half, 2> halves, Array<int, 2> integers,
            Array<const float, 2> fixed, Array<float> line, Array<float, 0> scalar) {
  // expected-error@*:* {{must be writable and have the matrix's element type}}
  simdgroup_store(simdgroup_load(halves), floats);

  const Matmul2D<{8, 8}> multiply;
  // expected-error@*:* {{Matmul2D: elements must be half, bfloat16, float or double}}
  multiply(integers, floats, floats);
  // expected-error@*:* {{Matmul2D: the destination's elements are const}}
  multiply(floats, floats, fixed);
  // expected-error@*:* {{Matmul2D: the operands must have two dimensions}}
  multiply(floats, line, floats);

  // expected-error@*:* 2 {{must be half, bfloat16, float or double, and of one type}}
  matmul(floats, halves);
  matmul(integers, integers);
  // expected-error@*:* {{an operand has 1 to 6 dimensions}}
  matmul(scalar, floats);
  // expected-error@*:* {{the destination must be writable half, bfloat16, float or double}}
  matmul(fixed, floats, floats);
  // expected-error@*:* {{an epilogue takes (value), (value, row, column) or}}
  matmul(floats, floats, floats, {}, [] { return 0; });
}
