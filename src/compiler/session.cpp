#include "compiler/session.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Target/TargetMachine.h>

#include <memory>
#include <mutex>

#include <ingot/core/errors.hpp>

#include "base/own_stack.hpp"
#include "compiler/long_code.hpp"
#include "compiler/passes/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

struct FatalError {
  std::string reason;
};

[[noreturn]] void report(const std::string& kernel, const std::string& log) {
  throw CompileError("cannot compile kernel '" + kernel +
                     "': LLVM " LLVM_VERSION_STRING " failed on it:\n" + log +
                     "\n  Please report this, with the files that INGOT_DUMP=folder writes.");
}

void collect(const DiagnosticInfo* diagnostic, void* log) {
  if (diagnostic->getSeverity() != DS_Error) return;
  raw_string_ostream stream(*static_cast<std::string*>(log));
  DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
  stream << '\n';
}

/// LLVM would turn a loop's check `i + k < n` into `k != max(n - i, 0)`. The first is one scalar
/// comparison for all the lanes of a vector, and can be merged with its neighbours; the second is
/// neither.
void keep_exit_tests() { set_option("disable-lftr", "true"); }

/// LLVM would split off the first trip of nearly every loop that has a check. That trip's loads
/// then overlap no others, and a round number of trips becomes one that fills no vector.
void keep_loops_whole() { set_option("unroll-peel-max-count", "0"); }

/// A large kernel, once vectorised, has thousands of blocks and of memory accesses. Splitting live
/// ranges and scheduling are quadratic in those, so they give up sooner than LLVM would.
void bound_code_generation() {
  set_option("grow-region-complexity-budget", "1000");
  set_option("dag-maps-huge-region", "250");
  // In a smaller function than this, CodeGenPrepare starts again from the top after many changes.
  set_option("cgpp-huge-func", "300");
}

/// Each check that passes is one more fact, and each question about them costs as much as all the
/// facts together. The first ones, which mostly say where the thread is, are kept.
void bound_constraints() { set_option("constraint-elimination-max-rows", "64"); }

/// LLVM 22.1 takes a test that a wide counter does not wrap round to cover a narrow one too, such
/// as `k % 4`, and then reads `key[k % 4]` as `key[k]`. So no loop is vectorised on the strength of
/// such tests. This is llvm-project#191382, which #191498 mends in LLVM 23.
void assume_nothing_of_counters() {
  set_option("vectorize-scev-check-threshold", "0");
  set_option("pragma-vectorize-scev-check-threshold", "0");
}

void run_session(const std::string& kernel, function_ref<void(LLVMContext&)> work) {
  static std::once_flag once;
  std::call_once(once, [] {
    keep_exit_tests();
    keep_loops_whole();
    bound_code_generation();
    bound_constraints();
    assume_nothing_of_counters();
    install_fatal_error_handler(
        [](void* /*data*/, const char* reason, bool /*crash*/) { throw FatalError{reason}; });
  });
  std::string log;
  auto context = std::make_unique<LLVMContext>();
  context->setDiagnosticHandlerCallBack(collect, &log);
  try {
    work(*context);
  } catch (const FatalError& error) {
    // LLVM is not written to be unwound, so what is left of the context is not safe to destroy.
    std::ignore = context.release();
    report(kernel, log + error.reason);
  }
  if (!log.empty()) report(kernel, log);
}

}  // namespace

void set_option(const char* name, const char* value) {
  cl::getRegisteredOptions().lookup(name)->addOccurrence(0, name, value);
}

void with_llvm(const std::string& kernel, function_ref<void(LLVMContext&)> work) {
  on_own_stack([&] { run_session(kernel, work); });
}

std::string emit_code(Module& module, TargetMachine& machine, bool assembly) {
  std::string problems;
  raw_string_ostream problem_stream(problems);
  if (verifyModule(module, &problem_stream)) throw FatalError{problems};

  drop_sign_shift_flags(module);
  for (Function& function : module) {
    // A GPU's own assembler does the scheduling and gives out the registers.
    if (is_long(function)) shorten_blocks(function, machine.getTargetTriple().isGPU() ? ~0U : 400);
  }

  SmallString<0> code;
  raw_svector_ostream stream(code);
  legacy::PassManager passes;
  TargetLibraryInfoImpl library(module.getTargetTriple());
  library.disableAllFunctions();
  passes.add(new TargetLibraryInfoWrapperPass(library));
  machine.addPassesToEmitFile(
      passes, stream, nullptr,
      assembly ? CodeGenFileType::AssemblyFile : CodeGenFileType::ObjectFile);
  LongCodeGate gate(module);
  passes.run(module);
  return std::string(code);
}

std::string symbol_for(const std::string& name) {
  constexpr std::size_t longest = 96;
  // The prefix keeps clear of reserved words and of the C library's names.
  std::string symbol = "kernel_";
  for (const char letter : name.substr(0, longest)) symbol += isAlnum(letter) ? letter : '_';
  return symbol;
}

}  // namespace ingot::compiler
