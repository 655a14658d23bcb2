#include "libraries.hpp"

int archive::twice_the_prime(int index) { return 2 * prime(index); }
