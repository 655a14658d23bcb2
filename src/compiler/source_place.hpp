#pragma once

// Where an instruction came from. Inlining keeps the chain of calls in its debug location.

#include <llvm/IR/Instruction.h>

#include <string>

namespace ingot::compiler {

/// On a threadgroup array: the location of the call that made it.
inline constexpr const char* place_metadata = "ingot.place";

/// Gives a function that has no line information a location that at least names it.
void ensure_locations(llvm::Function& function);

/// The calls that lead to `instruction`, one to a line, innermost first, without Ingot's own.
std::string call_chain(const llvm::Instruction& instruction);

/// Those of them that are in the user's own files. The first says where it leads in a library.
std::string own_calls(const llvm::Instruction& instruction);

/// The innermost of the user's own calls, on one line.
std::string source_place(const llvm::Instruction& instruction);

/// Whether it was written in one of Ingot's headers.
bool is_library_code(const llvm::Instruction& instruction);

/// Whether Ingot wrote it and all the calls that lead to it, but for those of the standard library.
bool is_all_library_code(const llvm::Instruction& instruction);

/// Marks a call that stands for an indirect one which may never reach that function.
void mark_as_guess(llvm::Instruction& call);
/// Whether it is such a call, or was inlined from one.
bool follows_a_guess(const llvm::Instruction& instruction);

unsigned inline_depth(const llvm::Instruction& instruction);

/// A name of C++, without its template arguments if it is long.
std::string shortened(llvm::StringRef name);

/// A symbol as C++ spells it, shortened.
std::string readable(llvm::StringRef symbol);

}  // namespace ingot::compiler
