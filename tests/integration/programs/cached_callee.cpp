#include "cached.hpp"

int edition() { return EDITION; }
