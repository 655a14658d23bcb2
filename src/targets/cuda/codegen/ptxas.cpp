#include "targets/cuda/codegen/ptxas.hpp"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Program.h>

#include "base/file.hpp"

namespace ingot::cuda {

using namespace llvm;

std::optional<std::string> run_ptxas(const std::string& ptx, int architecture) {
  ErrorOr<std::string> program = sys::findProgramByName("ptxas");
  if (!program) program = sys::findProgramByName("ptxas", {"/usr/local/cuda/bin", "/opt/cuda/bin"});
  SmallString<128> input;
  SmallString<128> output;
  if (!program || sys::fs::createTemporaryFile("ingot", "ptx", input)) return std::nullopt;
  const FileRemover input_remover(input);
  if (sys::fs::createTemporaryFile("ingot", "cubin", output)) return std::nullopt;
  const FileRemover output_remover(output);
  write_file(std::string(input), ptx);

  std::string name = "sm_" + std::to_string(architecture);
  if (ptx.find(".target " + name + "a") != std::string::npos) name += 'a';
  const std::optional<StringRef> silence[] = {"", "", ""};
  if (sys::ExecuteAndWait(*program, {*program, "-arch", name, input, "-o", output}, std::nullopt,
                          silence) != 0) {
    return std::nullopt;
  }
  return InputFile(std::string(output)).contents();
}

}  // namespace ingot::cuda
