#pragma once

// Under -ffast-math Clang warns of every test for NaN, even in functions that are never called.
#if __FINITE_MATH_ONLY__ && __clang_major__ >= 18
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wnan-infinity-disabled"
#endif

// Its templates are read faster before the other headers have overloaded every operator.
#include <cmath>

#include <ingot/array/array.hpp>
#include <ingot/array/copy.hpp>
#include <ingot/array/create.hpp>
#include <ingot/array/output.hpp>
#include <ingot/array/view.hpp>
#include <ingot/core/bytes.hpp>
#include <ingot/core/errors.hpp>
#include <ingot/core/index.hpp>
#include <ingot/exchange/npy.hpp>
#include <ingot/expression/assign.hpp>
#include <ingot/expression/functions.hpp>
#include <ingot/expression/operators.hpp>
#include <ingot/expression/parallel_reduce.hpp>
#include <ingot/expression/ranges.hpp>
#include <ingot/expression/reduce.hpp>
#include <ingot/expression/scan.hpp>
#include <ingot/expression/scan_along.hpp>
#include <ingot/kernel/atomic.hpp>
#include <ingot/kernel/atomic_element.hpp>
#include <ingot/kernel/barrier.hpp>
#include <ingot/kernel/half.hpp>
#include <ingot/kernel/half_math.hpp>
#include <ingot/kernel/indexing.hpp>
#include <ingot/kernel/math.hpp>
#include <ingot/kernel/metal_math.hpp>
#include <ingot/kernel/print.hpp>
#include <ingot/kernel/quad.hpp>
#include <ingot/kernel/random.hpp>
#include <ingot/kernel/simd.hpp>
#include <ingot/kernel/simd_reduce.hpp>
#include <ingot/kernel/threadgroup.hpp>
#include <ingot/kernel/version.hpp>
#include <ingot/launch/cache.hpp>
#include <ingot/launch/kernel.hpp>
#include <ingot/launch/launch.hpp>
#include <ingot/launch/library.hpp>
#include <ingot/launch/resident.hpp>
#include <ingot/matrix/matmul.hpp>
#include <ingot/matrix/matmul2d.hpp>
#include <ingot/matrix/simdgroup.hpp>
#include <ingot/random/rand.hpp>
#include <ingot/random/tandem.hpp>
#include <ingot/runtime/command_buffer.hpp>
#include <ingot/runtime/device.hpp>
#include <ingot/runtime/profile.hpp>
#include <ingot/runtime/queue.hpp>
#include <ingot/tile/atomic.hpp>
#include <ingot/tile/launch.hpp>
#include <ingot/tile/mma.hpp>
#include <ingot/tile/reduce.hpp>

#if __FINITE_MATH_ONLY__ && __clang_major__ >= 18
#pragma clang diagnostic pop
#endif
