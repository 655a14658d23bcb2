#pragma once

#include <ingot/ingot.hpp>

void square_each(const ingot::Array<int>& values);
