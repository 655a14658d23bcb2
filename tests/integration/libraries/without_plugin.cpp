#include "libraries.hpp"

float legacy::without_plugin(float x, int n) { return x * static_cast<float>(n); }
