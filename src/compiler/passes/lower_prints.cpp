// A kernel does not format. Each call that prints writes its number and its arguments to the
// queue's buffer, and the host, which has the format, does the rest.

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "abi/print_format.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

char printf_kind(const Value& argument) {
  if (argument.getType()->isPointerTy()) return literal_of(&argument) ? 's' : 'p';
  if (argument.getType()->isDoubleTy()) return 'd';
  if (argument.getType()->isIntegerTy(32)) return 'w';
  return argument.getType()->isIntegerTy(64) ? 'l' : '?';
}

Value* as_word(IRBuilderBase& builder, Value* value) {
  if (value->getType()->isIntegerTy())
    return builder.CreateSExtOrTrunc(value, builder.getInt64Ty());
  return builder.CreateBitOrPointerCast(value, builder.getInt64Ty());
}

void lower(CallInst& call, bool braces, Job& job) {
  const auto format = literal_of(call.getArgOperand(0));
  if (!format) {
    job.refuse(call, "it prints with a format that is not a literal\nUse one call per format.");
    return;
  }
  const SmallVector<Value*> arguments(drop_begin(call.args(), braces ? 2 : 1));
  Print print{.braces = braces,
              .format = *format,
              .kinds = {},
              .strings = {},
              .to_stderr = call.hasFnAttr("stderr")};
  if (braces) {
    print.kinds = literal_of(call.getArgOperand(1)).value_or("");
  } else {
    for (const Value* argument : arguments) print.kinds += printf_kind(*argument);
    const std::string problem = abi::check_printf(print.format, print.kinds);
    if (!problem.empty()) job.refuse(call, "its printf is refused: " + problem);
  }

  SmallVector<Value*> words;
  std::string kinds = print.kinds;
  erase_if(kinds, [](char kind) { return kind == '(' || kind == ')'; });
  for (const auto [kind, argument] : zip(kinds, arguments)) {
    if (kind != 's') {
      words.push_back(argument);
    } else if (const auto text = literal_of(argument)) {
      print.strings.push_back(*text);
    } else {
      job.refuse(call, "it prints a string that is not a literal\nUse one call per string.");
    }
  }
  if (!job.offences.empty()) return;

  IRBuilder<> builder(&call);
  Value* buffer =
      emit_call(builder, primitive::print_reserve, builder.getPtrTy(),
                {builder.getInt32(job.result.info.prints.size()), builder.getInt32(words.size())});
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(builder.CreateIsNotNull(buffer), &call, false));
  for (const auto [index, word] : enumerate(words)) {
    builder.CreateStore(as_word(builder, word),
                        builder.CreateConstGEP1_64(builder.getInt64Ty(), buffer, index));
  }
  job.result.info.prints.push_back(std::move(print));
  call.eraseFromParent();
}

}  // namespace

void lower_prints(Job& job) {
  for (CallInst* call : all_of_kind<CallInst>(*job.entry)) {
    const StringRef name = callee_name(*call);
    if (name == primitive::print || name == primitive::printf)
      lower(*call, name == primitive::print, job);
  }
}

}  // namespace ingot::compiler
