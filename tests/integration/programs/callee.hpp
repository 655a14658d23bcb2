#pragma once

int add_elsewhere(int a, int b);

/// The sum of the first `count` squares, by way of a local array that holds 8.
int sum_of_squares(int count);
