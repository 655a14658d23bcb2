#include "control/noinline.hpp"

[[gnu::noinline]] int cube_apart(int x) { return x * x * x; }
