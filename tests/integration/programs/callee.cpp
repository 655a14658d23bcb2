#include "callee.hpp"

namespace {

[[gnu::noinline]] void write_squares(int* squares, int count) {
  for (int i = 0; i < count; ++i) squares[i] = i * i;
}

}  // namespace

int add_elsewhere(int a, int b) { return a + b; }

int sum_of_squares(int count) {
  int local_squares[8];
  write_squares(local_squares, count);
  int sum = 0;
  for (int i = 0; i < count; ++i) sum += local_squares[i];
  return sum;
}
