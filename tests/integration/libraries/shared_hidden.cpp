#include "libraries.hpp"

int which_binary() { return 2; }
