// Preloaded into Clang, this makes it pass for version 21.

// NOLINTNEXTLINE(readability-identifier-naming): LLVM's name.
extern "C" void LLVMGetVersion(unsigned* major, unsigned* minor, unsigned* patch) {
  *major = 21;
  *minor = 1;
  *patch = 0;
}
