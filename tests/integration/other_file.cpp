#include "other_file.hpp"

#include "libraries/libraries.hpp"

namespace {

int variable = 20;
const int table[] = {200, 0};
int helper() { return 2000; }
void namesake(ingot::View<int> out, int i) { out[0] = 2 + variable + table[i] + helper(); }

}  // namespace

int which_binary() { return 1; }

namespace other_file {

int offset = 0;

int Counter::after(int steps) const { return offset + step * steps; }

void write_indices(ingot::View<int> out) {
  const auto i = static_cast<int>(ingot::thread_position_in_grid().x);
  out[i] = i;
}

int negate(int x) { return -x; }

void launch_namesake(const ingot::Array<int>& out) { ingot::launch<namesake>({}, out, 0); }

}  // namespace other_file
