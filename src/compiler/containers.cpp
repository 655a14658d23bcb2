#include "compiler/containers.hpp"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/MDBuilder.h>

#include <array>

#include "compiler/ir.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

// How the symbols of members end.
constexpr std::array subscripts{"EixEm", "EixEl", "EclEl", "EclEll"};
constexpr std::array parts{"E7subspanEmm", "E5firstEm", "E4lastEm"};
constexpr std::array ends{"E5frontEv", "E4backEv", "E8pop_backEv", "E9pop_frontEv"};

constexpr std::int64_t word = sizeof(void*);
constexpr std::int64_t dynamic = -1;

bool ends_with_any(StringRef symbol, ArrayRef<const char*> endings) {
  return any_of(endings, [&](const char* ending) { return symbol.ends_with(ending); });
}

/// "name<argument, ...>", as the demangler writes it.
struct Template {
  explicit Template(StringRef text) : name(text.split('<').first) {
    int depth = 0;
    std::size_t start = name.size() + 1;
    for (std::size_t i = start; i < text.size() && depth >= 0; ++i) {
      depth += int{is_contained({'<', '('}, text[i])} - int{is_contained({'>', ')'}, text[i])};
      if (depth < 0 || (depth == 0 && text[i] == ',')) {
        arguments.push_back(text.slice(start, i).trim());
        start = i + 1;
      }
    }
  }

  /// `std::dynamic_extent` is -1, as `Eigen::Dynamic` is.
  [[nodiscard]] std::int64_t number(std::size_t index) const {
    StringRef text = index < arguments.size() ? arguments[index] : "";
    std::int64_t value = dynamic;
    return text.consumeInteger(10, value) ? dynamic : value;
  }

  StringRef name;
  SmallVector<StringRef> arguments;
};

/// What the first step of a pointer by a variable moves it by, in `function` or in what that calls.
std::uint64_t element_bytes(Function& function, SmallPtrSetImpl<const Function*>& seen) {
  if (!seen.insert(&function).second) return 0;
  for (Instruction& instruction : instructions(function)) {
    const auto* step = dyn_cast<GetElementPtrInst>(&instruction);
    if (step != nullptr && step->getNumIndices() == 1 && !step->hasAllConstantIndices())
      return function.getDataLayout().getTypeAllocSize(step->getSourceElementType());
    const auto* call = dyn_cast<CallBase>(&instruction);
    if (call == nullptr || call->getCalledFunction() == nullptr) continue;
    if (const std::uint64_t bytes = element_bytes(*call->getCalledFunction(), seen)) return bytes;
  }
  return 0;
}

/// The object that a member function is called on.
class Container {
 public:
  explicit Container(CallBase& call)
      : call_(call), self_(call.hasStructRetAttr() ? 1 : 0), builder_(&call) {}

  [[nodiscard]] Value* argument(unsigned index) const {
    return call_.getArgOperand(self_ + 1 + index);
  }
  [[nodiscard]] std::size_t argument_count() const { return call_.arg_size() - self_ - 1; }

  /// Null for a class that is not known. Unless `exact`, only whether it is 0 counts.
  Value* standard_size(const Template& type, bool exact) {
    if (type.name == "std::vector") {
      if (type.arguments.front() == "bool") return bit_count();
      return elements(distance(from_end(3), from_end(2)), exact);
    }
    if (type.name == "std::array") return builder_.getInt64(type.number(1));
    if (type.name == "std::span") return extent(type.number(1), word);
    if (type.name == "std::__cxx11::basic_string") return integer(from_end(3));
    if (type.name == "std::basic_string_view" || type.name == "std::valarray") return integer(0);
    return type.name == "std::deque" ? elements(deque_bytes(), exact) : nullptr;
  }

  /// The rows and the columns of a dense type that has its elements in memory, or nothing.
  SmallVector<Value*, 2> eigen_extents(const Template& type) {
    if (!is_in_memory(type)) return {};
    if (!is_plain(type)) {
      // After the pointer, a fixed extent is an empty class.
      const Template shape = type.name == "Eigen::Block" ? type : Template(type.arguments.front());
      if (shape.name != "Eigen::Block" && !is_plain(shape)) return {};
      return {extent(shape.number(1), word), extent(shape.number(2), 2 * word)};
    }
    const std::int64_t rows = type.number(1);
    const std::int64_t columns = type.number(2);
    std::int64_t start = word;
    if ((rows == dynamic || columns == dynamic) && type.number(4) != dynamic &&
        type.number(5) != dynamic) {
      const std::int64_t bytes =
          eigen_scalar_bytes(type.arguments.front()) * type.number(4) * type.number(5);
      if (bytes == 0) return {};
      start = static_cast<std::int64_t>(alignTo(bytes, word));
    }
    return {extent(rows, start), extent(columns, rows == dynamic ? start + word : start)};
  }

 private:
  static bool is_plain(const Template& type) {
    return type.name == "Eigen::Matrix" || type.name == "Eigen::Array";
  }
  static bool is_in_memory(const Template& type) {
    return is_plain(type) ||
           (is_contained({"Eigen::Map", "Eigen::Ref", "Eigen::Block"}, type.name) &&
            is_in_memory(Template(type.arguments.front())));
  }

  /// An allocator that has a state comes before the members.
  [[nodiscard]] std::int64_t from_end(std::int64_t words) const {
    return static_cast<std::int64_t>(call_.getParamDereferenceableBytes(self_) +
                                     call_.getParamDereferenceableOrNullBytes(self_)) -
           (words * word);
  }

  /// With the name that Clang gives its type, so that stores to elements are known to spare it.
  Value* load(Type* type, StringRef type_name, std::int64_t offset) {
    LoadInst* value = builder_.CreateLoad(
        type, builder_.CreateInBoundsPtrAdd(call_.getArgOperand(self_), builder_.getInt64(offset)));
    MDBuilder types(call_.getContext());
    MDNode* scalar = types.createTBAAScalarTypeNode(
        type_name,
        types.createTBAAScalarTypeNode("omnipotent char", types.createTBAARoot("Simple C++ TBAA")));
    value->setMetadata(LLVMContext::MD_tbaa, types.createTBAAStructTagNode(scalar, scalar, 0));
    return value;
  }
  Value* integer(std::int64_t offset) { return load(builder_.getInt64Ty(), "long", offset); }
  Value* extent(std::int64_t fixed, std::int64_t offset) {
    return fixed == dynamic ? integer(offset) : builder_.getInt64(fixed);
  }

  /// In bytes, between the pointers at two offsets.
  Value* distance(std::int64_t from, std::int64_t to) {
    const auto address = [&](std::int64_t offset) {
      return builder_.CreatePtrToInt(load(builder_.getPtrTy(), "any pointer", offset),
                                     builder_.getInt64Ty());
    };
    Value* last = address(to);
    return builder_.CreateSub(last, address(from));
  }

  Value* elements(Value* bytes, bool exact) {
    SmallPtrSet<const Function*, 8> seen;
    const std::uint64_t each = exact ? element_bytes(*call_.getCalledFunction(), seen) : 1;
    return each == 0 ? nullptr : builder_.CreateExactSDiv(bytes, builder_.getInt64(each));
  }

  /// Its start and its end are a pointer and a bit each. The start's bit is always 0.
  Value* bit_count() {
    Value* whole = builder_.CreateShl(distance(from_end(5), from_end(3)), 3);
    return builder_.CreateAdd(whole,
                              builder_.CreateZExt(load(builder_.getInt32Ty(), "int", from_end(2)),
                                                  builder_.getInt64Ty()));
  }

  /// Each of two iterators has its element, the start and the end of its chunk, and the chunk's
  /// place in a list.
  Value* deque_bytes() {
    const std::int64_t first = from_end(8);
    const std::int64_t last = from_end(4);
    Value* chunks = builder_.CreateAShr(distance(first + (3 * word), last + (3 * word)), 3);
    Value* bytes = builder_.CreateMul(chunks, distance(first + word, first + (2 * word)));
    bytes = builder_.CreateAdd(bytes, distance(last + word, last));
    return builder_.CreateSub(bytes, distance(first + word, first));
  }

  CallBase& call_;
  unsigned self_;
  IRBuilder<> builder_;
};

}  // namespace

std::int64_t eigen_scalar_bytes(StringRef type) {
  return StringSwitch<std::int64_t>(type)
      .Cases({"float", "int", "unsigned int"}, 4)
      .Cases({"double", "long", "unsigned long", "std::complex<float>"}, word)
      .Case("std::complex<double>", 2 * word)
      .Default(0);
}

bool may_be_a_subscript(StringRef symbol) {
  if (!symbol.consume_front("_ZN")) return false;
  symbol.consume_front("K");
  symbol = symbol.split('.').first;
  return (symbol.starts_with("St") || symbol.starts_with("5Eigen15DenseCoeffsBaseI")) &&
         (ends_with_any(symbol, subscripts) || ends_with_any(symbol, ends) ||
          (symbol.starts_with("St4spanI") && ends_with_any(symbol, parts)));
}

SmallVector<Bound, 2> emit_bounds(CallBase& call) {
  const StringRef symbol = callee_name(call).split('.').first;
  const std::string name = demangle(symbol);
  const Template type(name);
  if (call.getCalledFunction() == nullptr || type.arguments.empty()) return {};
  Container container(call);
  if (type.name == "Eigen::DenseCoeffsBase") {
    const auto extents = container.eigen_extents(Template(type.arguments.front()));
    if (extents.empty()) return {};
    if (container.argument_count() == 2)
      return {{container.argument(0), extents[0]}, {container.argument(1), extents[1]}};
    return {{container.argument(0), IRBuilder<>(&call).CreateMul(extents[0], extents[1])}};
  }
  const bool is_subscript = !ends_with_any(symbol, ends);
  Value* size = container.standard_size(type, is_subscript);
  if (size == nullptr) return {};
  if (ends_with_any(symbol, parts)) {
    SmallVector<Bound, 2> bounds{{container.argument(0), size, true}};
    if (container.argument_count() == 1) return bounds;
    // A count of -1 takes the rest.
    IRBuilder<> builder(&call);
    Value* count = container.argument(1);
    Value* end = builder.CreateBinaryIntrinsic(Intrinsic::uadd_sat, container.argument(0), count);
    bounds.push_back(
        {builder.CreateSelect(builder.CreateICmpEQ(count, builder.getInt64(-1)), size, end), size,
         true});
    return bounds;
  }
  if (!is_subscript) return {{Constant::getNullValue(size->getType()), size}};
  return {{container.argument(0), size, type.name == "std::__cxx11::basic_string"}};
}

}  // namespace ingot::compiler
