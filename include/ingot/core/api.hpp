#pragma once

/// Marks what libingot exports. Everything else in it, LLVM included, is hidden.
#define INGOT_API __attribute__((visibility("default")))
