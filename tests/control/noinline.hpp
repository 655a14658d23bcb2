#pragma once

/// Marked `noinline`, in a file that is built with optimisation.
int cube_apart(int x);
