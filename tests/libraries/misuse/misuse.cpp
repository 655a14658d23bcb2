#include <string>
#include <vector>

#include <ingot/array/array.hpp>
using namespace ingot;

Array<std::vector<int>> vectors;           // expected-error@*:* {{cannot own memory}}
Array<std::pair<int, std::string>> names;  // expected-error@*:* {{cannot own memory}}
