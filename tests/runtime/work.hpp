#pragma once

// The few kernels that the runtime's tests share.

#include <gmock/gmock.h>

#include "support/expect.hpp"
#include "support/gate.hpp"

namespace ingot::test {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

inline void affine_kernel(View<unsigned> to, View<const unsigned> from, unsigned scale,
                          unsigned offset) {
  const Index i = thread_position_in_grid().x;
  if (i < to.size()) to[i] = from[i] * scale + offset;
}

/// `to = from * scale + offset`. Two of these do not commute, so results show their order.
inline void affine(const Array<unsigned>& to, const Array<unsigned>& from, unsigned scale,
                   unsigned offset, Launch config = {}) {
  config.groups = ceil_div(to.size(), 64);
  config.threads = 64;
  launch<affine_kernel>(config, to, from, scale, offset);
}

inline void poke(View<unsigned> a, Index at) { a[at] = 1; }

/// Fails a bounds check at index 1,000,000 and writes nothing.
inline void fail_on(const Array<unsigned>& a, const Launch& config = {}) {
  launch<poke>(config, a, 1'000'000);
}

/// Two arrays of ones, with every kernel above already loaded for them.
class Loaded : public testing::Test {
 protected:
  void SetUp() override {
    affine(a, b, 1, 0);
    affine(a, a, 1, 0);
    launch<poke>({}, a, 0);
    copy(a, b);
    Gate().open();
    device().synchronize();
  }
  void TearDown() override { device().synchronize(); }

  Array<unsigned> a = ones<unsigned>(4, Storage::shared);
  Array<unsigned> b = ones<unsigned>(4, Storage::shared);
};

}  // namespace ingot::test
