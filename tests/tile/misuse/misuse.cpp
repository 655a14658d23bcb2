#include <ingot/ingot.hpp>
using namespace ingot;
using tile::Tile;

void orders(View<int> a) {
  // expected-error@+1 {{order must be relaxed, acquire, release or acq_rel}}
  tile::atomic_add(a, 0, 1, std::memory_order_seq_cst);
  // expected-error@+1 {{order must be relaxed, acquire, release or acq_rel}}
  tile::atomic_cas(a, 0, 0, 1, tile::memory_order_weak);
  // expected-error@+1 {{order must be relaxed, acquire, release or acq_rel}}
  tile::atomic(a, 0, std::memory_order_seq_cst) += 1;
}

void types(View<int> a, View<float> f, View<short> s, View<const int> c) {
  // expected-error@*:* {{must have the array's element type}}
  tile::atomic_or(a, 0, 1U);
  // expected-error@*:* {{must have the array's element type}}
  tile::atomic_store_xor(a, 0, Tile<long, 4>());
  // expected-error@*:* {{xor take 32- and 64-bit integers}}
  tile::atomic_and(f, 0, 1.0F);
  // expected-error@*:* {{min take 32- and 64-bit integers}}
  tile::atomic_store_max(f, 0, 1.0F);
  // expected-error@*:* {{addition takes 32- and 64-bit}}
  tile::atomic_add(s, 0, 1);
  // expected-error@*:* {{atomic_xchg take 32- and 64-bit}}
  tile::atomic_xchg(s, 0, 1);
  // expected-error@*:* {{elements are const}}
  tile::atomic(c, 0) += 1;
  // expected-error@*:* {{elements are const}}
  tile::store(c, 0, 1);
  // expected-error@*:* {{modify takes std::plus}}
  tile::atomic(a, 0).modify(std::multiplies{}, 2);
  // expected-error@*:* {{indices are integers}}
  tile::gather(a, Tile<float, 4>());
  // expected-error@*:* {{cannot be applied}}
  Tile<float, 4>() % 2;
  // expected-error@*:* {{elements are bool, integers}}
  Tile<int*, 4>();
}

void shapes(View<int> a, View<int, 2> m, const Tile<int, 4, 8>& x) {
  // expected-error@*:* {{do not broadcast}}
  x + Tile<int, 4>();
  // expected-error@*:* {{do not broadcast}}
  tile::atomic_store_add(tile::each_tile<8, 8>(m), {0, 0}, x);
  // expected-error@*:* {{powers of two}}
  tile::load<100>(a, 0);
  // expected-error@*:* {{the limit is 65536 elements}}
  Tile<int, 512, 256>();
  // expected-error@*:* {{one index for each}}
  tile::load<4, 8>(m, 0);
  // expected-error@*:* {{more dimensions than the array}}
  tile::store(a, 0, x);
  // expected-error@*:* {{must stay the same}}
  tile::reshape<16>(x);
  // expected-error@*:* {{no such axis}}
  tile::sum<2>(x);
  // expected-error@*:* {{each of the tile's axes once}}
  tile::permute<0, 0>(x);
  // expected-error@*:* {{an M by K tile and a K by N tile}}
  tile::mma(x, x);
  // expected-error@*:* {{a tile of one element}}
  (void)x.item();
  auto fetched = tile::prefetch(tile::each_tile<16, 16>(m)(0, 0));
  const auto next = fetched;
  fetched = next;  // expected-error {{copy assignment operator is implicitly deleted}}
}
