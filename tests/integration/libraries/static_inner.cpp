#include "libraries.hpp"

const int archive::primes[4] = {2, 3, 5, 7};

int archive::prime(int index) { return primes[index]; }
