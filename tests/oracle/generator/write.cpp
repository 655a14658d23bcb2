// oracle_write FIRST COUNT: prints the kernels for COUNT seeds, from FIRST on, as one C++ file.

#include <iostream>

#include "oracle/generator/builder.hpp"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: oracle_write FIRST COUNT\n";
    return 2;
  }
  const std::uint64_t first = std::stoull(argv[1]);
  const std::uint64_t end = first + std::stoull(argv[2]);
  std::cout << "#include \"oracle/source.hpp\"\n\nnamespace oracle {\nnamespace {\n\n";
  for (std::uint64_t seed = first; seed < end; ++seed) {
    std::cout << oracle::Builder(seed).source() << '\n';
  }
  std::cout << "const bool added = add_cases(\"kernel\", " << first << ", {\n";
  for (std::uint64_t seed = first; seed < end; ++seed) std::cout << "  kernel_" << seed << ",\n";
  std::cout << "});\n\n}\n}\n" << std::flush;
  return std::cout ? 0 : 1;
}
