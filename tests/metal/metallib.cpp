#include "metal/metallib.hpp"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/SHA256.h>

#include <stdexcept>

namespace ingot::test {
namespace {

using std::to_string;

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

std::string word(std::size_t value) { return bytes_of<std::uint64_t>(value); }

std::string tag(const char* name, const std::string& value) {
  return name + bytes_of(static_cast<std::uint16_t>(value.size())) + value;
}

std::string describe(const AirFunction& function, std::size_t offset) {
  llvm::SHA256 hash;
  hash.update(function.module);
  const std::string tags =
      tag("NAME", function.name + '\0') + tag("TYPE", bytes_of(function.type)) +
      tag("HASH", bytes_of(hash.final())) + tag("OFFT", word(0) + word(0) + word(offset)) +
      tag("NEWS", "unknown") + tag("MDSZ", word(function.module.size())) + "ENDT";
  return bytes_of(static_cast<std::uint32_t>(tags.size() + 4)) + tags;
}

}  // namespace

std::string assemble_air(const std::string& text) {
  const std::string whole =
      "target datalayout = \"e-p:64:64:64-i64:64:64-v24:32:32-v48:64:64-v96:128:128-n8:16:32\"\n"
      "target triple = \"air64-apple-macosx15.0.0\"\n" +
      text;
  LLVMContextRef context = LLVMContextCreate();
  LLVMMemoryBufferRef source =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(whole.data(), whole.size(), "AIR");
  LLVMModuleRef module = nullptr;
  char* problem = nullptr;
  if (LLVMParseIRInContext2(context, source, &module, &problem) != 0)
    throw std::logic_error(problem);
  LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
  std::string bytes(LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
  LLVMDisposeMemoryBuffer(bitcode);
  LLVMDisposeMemoryBuffer(source);
  LLVMContextDispose(context);
  return bytes;
}

std::string make_metallib(const std::vector<AirFunction>& functions) {
  constexpr std::size_t header_size = 88;
  std::string list;
  std::string modules;
  for (const AirFunction& function : functions) {
    list += describe(function, modules.size());
    modules += function.module;
  }
  const std::size_t rest = header_size + 4 + list.size();
  return "MTLB" + std::string(12, '\1') + word(rest + modules.size()) + word(header_size) +
         word(list.size()) + word(rest) + word(0) + word(rest) + word(0) + word(rest) +
         word(modules.size()) + bytes_of(static_cast<std::uint32_t>(functions.size())) + list +
         modules;
}

std::string air_buffer(int place, const std::string& type, int size, int space) {
  const bool constant = space == 2;
  return "!{i32 " + to_string(place) + R"(, !"air.buffer", )" +
         (constant ? R"(!"air.buffer_size", i32 )" + to_string(size) + ", " : "") +
         R"(!"air.location_index", i32 )" + to_string(space == 3 ? 0 : place) + ", i32 1, " +
         (constant ? R"(!"air.read")" : R"(!"air.read_write")") +
         R"(, !"air.address_space", i32 )" + to_string(space) + R"(, !"air.arg_type_size", i32 )" +
         to_string(size) + R"(, !"air.arg_type_align_size", i32 )" + to_string(size) +
         R"(, !"air.arg_type_name", !")" + type + R"(", !"air.arg_name", !"p)" + to_string(place) +
         "\"}";
}

std::string air_attribute(int place, const std::string& attribute, const std::string& type) {
  return "!{i32 " + to_string(place) + R"(, !"air.)" + attribute +
         R"(", !"air.arg_type_name", !")" + type + R"(", !"air.arg_name", !"p)" + to_string(place) +
         "\"}";
}

std::string air_kernel(const std::string& name, const std::vector<std::string>& parameters,
                       const std::string& attributes) {
  std::string list;
  for (const std::string& parameter : parameters) list += (list.empty() ? "" : ", ") + parameter;
  return "\n!air.kernel = !{!0}\n!0 = !{ptr @" + name + ", !{}, !{" + list + "}" + attributes +
         "}\n";
}

}  // namespace ingot::test
