// fuzz_write FIRST COUNT FILE: writes the kernels for COUNT seeds, from FIRST on, as C++.

#include <fstream>
#include <iostream>
#include <string>

#include "fuzz/model.hpp"

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: fuzz_write FIRST COUNT FILE\n";
    return 2;
  }
  const fuzz::u64 first = std::stoull(argv[1]);
  const fuzz::u64 count = std::stoull(argv[2]);
  std::ofstream file(argv[3]);
  file << "#include \"fuzz/kernel.hpp\"\n\nusing namespace ingot;\nusing namespace fuzz;\n\n";
  std::string names;
  for (fuzz::u64 seed = first; seed < first + count; ++seed) {
    const std::string name = "kernel_" + std::to_string(seed);
    file << fuzz::generate(seed).source(name) << '\n';
    names += "\n    " + name + ",";
  }
  file << "static const bool added = add_kernels(" << first << ", {" << names << "\n});\n";
  file.close();
  if (!file) std::cerr << "cannot write " << argv[3] << '\n';
  return file ? 0 : 1;
}
