#include "compiler/primitives.hpp"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/bitcode.hpp"
#include "compiler/ir.hpp"

namespace ingot::compiler {

using namespace llvm;

namespace {

void describe_memory(Function& function, Role role) {
  const StringRef name = function.getName();
  if (role == Role::group || name == primitive::refuse || name == primitive::require_constant ||
      name == primitive::check_span || name == primitive::waits_in_vain ||
      name.starts_with(primitive::matrix_8x8) ||
      (role == Role::simd && name != primitive::simd_barrier)) {
    function.setOnlyAccessesInaccessibleMemory();
  }
  if (name == primitive::heap_allocate) {
    function.setOnlyAccessesInaccessibleMemory();
    function.setReturnDoesNotAlias();
  }
  const bool frees = name == primitive::heap_free || name == primitive::heap_room;
  if (frees) function.setOnlyAccessesInaccessibleMemOrArgMem();
  for (Argument& argument : function.args()) {
    const bool borrows = role == Role::matrix || name == primitive::check_span || frees;
    if (!borrows || !argument.getType()->isPointerTy()) continue;
    argument.addAttr(Attribute::getWithCaptureInfo(function.getContext(), CaptureInfo::none()));
  }
}

}  // namespace

Role role_of(StringRef name) {
  if (!name.consume_front(primitive::prefix)) return Role::none;
#define INGOT_CASE(name, role) .Case(#name, Role::role)
  return StringSwitch<Role>(name) INGOT_PRIMITIVES(INGOT_CASE).Default(Role::none);
}

Role role_of(const Value& call) { return role_of(callee_name(call)); }

void describe_primitives(Module& module) {
  for (Function& function : module) {
    const Role role = function.isDeclaration() ? role_of(function.getName()) : Role::none;
    if (role == Role::none) continue;
    function.setDoesNotThrow();
    function.addFnAttr(Attribute::NoCallback);
    if (role == Role::constant || role == Role::range || role == Role::geometry) {
      function.setDoesNotAccessMemory();
      function.setWillReturn();
      function.setSpeculatable();
      function.setNoSync();
      // Or LLVM may freeze the value, and forget its range.
      if (role != Role::constant) function.addRetAttr(Attribute::NoUndef);
      continue;
    }
    function.addFnAttr(Attribute::NoMerge);
    if (role == Role::failure) {
      function.setDoesNotReturn();
      function.addFnAttr(Attribute::Cold);
      continue;
    }
    function.setWillReturn();
    if (role == Role::barrier || role == Role::simd || role == Role::matrix) {
      function.setConvergent();
    }
    describe_memory(function, role);
  }
}

void fail_instead(Instruction& at, FailureKind kind, Value* message, Value* index, Value* extent) {
  IRBuilder<> builder(&at);
  CallInst* call = emit_call(builder, primitive::failure, builder.getVoidTy(),
                             {builder.getInt32(static_cast<unsigned>(kind)), message,
                              index == nullptr ? builder.getInt64(0) : index,
                              extent == nullptr ? builder.getInt64(0) : extent});
  call->setCannotMerge();
  changeToUnreachable(&at);
}

void fail_instead(Instruction& at, FailureKind kind, const std::string& message) {
  fail_instead(at, kind, IRBuilder<>(&at).CreateGlobalString(message));
}

void fail_if(Value* condition, Instruction& at, FailureKind kind, const std::string& message) {
  MDNode* unlikely = MDBuilder(at.getContext()).createUnlikelyBranchWeights();
  Instruction* end = SplitBlockAndInsertIfThen(condition, &at, true, unlikely);
  end->setDebugLoc(at.getDebugLoc());
  fail_instead(*end, kind, message);
}

void refuse_if_reached(Instruction& at, const std::string& message) {
  IRBuilder<> builder(&at);
  emit_call(builder, primitive::refuse, builder.getVoidTy(), builder.CreateGlobalString(message));
}

Function& bind_builtins(Function& entry, StringRef prefix) {
  Type* pointer = entry.getArg(0)->getType();
  Function& function =
      *Function::Create(FunctionType::get(entry.getReturnType(), {pointer, pointer}, false),
                        GlobalValue::ExternalLinkage, primitive::body, entry.getParent());
  function.splice(function.end(), &entry);
  entry.getArg(0)->replaceAllUsesWith(function.getArg(1));
  entry.eraseFromParent();
  Value* context = function.getArg(0);
  for (CallInst* call : all_of_kind<CallInst>(function)) {
    StringRef name = callee_name(*call);
    if (!name.consume_front(primitive::prefix)) continue;
    SmallVector<Value*> arguments{context};
    append_range(arguments, call->args());
    IRBuilder<> builder(call);
    CallInst* bound = emit_call(builder, (prefix + name).str(), call->getType(), arguments);
    if (call->hasRetAttr(Attribute::Range)) bound->addRetAttr(call->getRetAttr(Attribute::Range));
    replace(*call, bound);
  }
  return function;
}

Function& link_driver(Module& module, std::string_view builtins, StringRef driver,
                      ArrayRef<std::int64_t> settings) {
  LLVMContext& context = module.getContext();
  Type* pointer = PointerType::getUnqual(context);
  module.getOrInsertFunction(driver, Type::getVoidTy(context), pointer, pointer);
  link_library(module, builtins);
  Function& function = *module.getFunction(driver);
  // Settings first, so that the body is copied only into the branches that stay.
  for (CallInst* call : calls_to(module, primitive::setting)) {
    replace(*call, ConstantInt::getSigned(call->getType(),
                                          settings[constant_argument(*call, 0).value_or(0)]));
  }
  for (BasicBlock& block : function) SimplifyInstructionsInBlock(&block);
  removeUnreachableBlocks(function);
  flatten(function);
  keep_only(module, {&function});
  return function;
}

}  // namespace ingot::compiler
