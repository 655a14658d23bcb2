// Runs in Clang's front end, before it emits the file's templates. Describes the types through
// which a kernel can reach the host's memory: those of argument blocks and global variables, the
// polymorphic classes, and the targets of `std::function`s.

#include <clang/AST/ASTMutationListener.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Mangle.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

#include "abi/matched_names.hpp"
#include "base/pack.hpp"
#include "plugin/source_types.hpp"
#include "plugin/type_table.hpp"

namespace ingot::plugin {
namespace {

using namespace clang;

/// Marks a type that has no name of its own in a symbol.
constexpr StringRef unnamed = "$_";

template <class T>
T* look_up(const DeclContext* scope, StringRef name) {
  if (scope == nullptr) return nullptr;
  return scope->lookup(&scope->getParentASTContext().Idents.get(name)).find_first<T>();
}

void put_in_section(Decl& symbol, const char* prefix, std::uint32_t number) {
  symbol.addAttr(
      SectionAttr::CreateImplicit(symbol.getASTContext(), prefix + std::to_string(number)));
}

class Describer final : public SemaConsumer, public ASTMutationListener {
 public:
  explicit Describer(CompilerInstance& compiler) : compiler_(compiler) {}

  ASTMutationListener* GetASTMutationListener() override { return this; }
  void InitializeSema(Sema& sema) override { sema_ = &sema; }
  void HandleVTable(CXXRecordDecl* record) override { classes_.insert(record); }

  void DeclarationMarkedUsed(const Decl* declaration) override {
    if (const auto* variable = dyn_cast<VarDecl>(declaration)) {
      if (variable->hasGlobalStorage()) note_variable(*const_cast<VarDecl*>(variable));
    } else if (const auto* method = dyn_cast<CXXMethodDecl>(declaration)) {
      if (isa<CXXConstructorDecl>(method) && method->getParent()->isDynamicClass())
        classes_.insert(method->getParent());
      if (method->getIdentifier() != nullptr && method->getName() == "_M_invoke")
        invokers_.insert(const_cast<CXXMethodDecl*>(method));
    }
  }

  void HandleTranslationUnit(ASTContext& context) override {
    if (sema_ == nullptr || context.getDiagnostics().hasErrorOccurred()) return;
    const auto* own = look_up<NamespaceDecl>(context.getTranslationUnitDecl(), "ingot");
    detail_ = look_up<NamespaceDecl>(own, "detail");
    const std::unique_ptr<MangleContext> mangler(context.createMangleContext());
    SourceTypes types(context, [&](QualType type) { return lister_of(type); });
    TypeTable table;
    describe_blocks(types);
    // Instantiating a lister may add to these.
    for (CXXMethodDecl* invoker : invokers_.takeVector()) describe_target(types, *invoker);
    for (const VarDecl* variable : variables_.takeVector())
      describe_variable(types, *mangler, *variable, table);
    for (const CXXRecordDecl* record : classes_.takeVector())
      describe_class(types, *mangler, *record, table);
    for (const VarDecl* local : std::exchange(locals_, {})) {
      const QualType type = local->getType();
      table.locals.push_back(has_pointers(types, *local) ? types.add(type) : abi::loan::no_target);
    }
    table.types = types.finish();
    if (!table.types.empty() || !table.locals.empty())
      emit(context, table_comment + llvm::toHex(pack(table)));
  }

 private:
  /// A local one's function is emitted as soon as it ends, so it is marked now.
  void note_variable(VarDecl& variable) {
    if (!variable.isStaticLocal() || variable.isTemplated() || variable.hasAttr<SectionAttr>() ||
        !variable.getType()->getBaseElementTypeUnsafe()->isRecordType()) {
      variables_.insert(&variable);
      return;
    }
    put_in_section(variable, local_section, static_cast<std::uint32_t>(locals_.size()));
    locals_.push_back(&variable);
  }

  static bool has_pointers(SourceTypes& types, const VarDecl& variable) {
    const QualType type = variable.getMostRecentDecl()->getType();
    return !variable.isTemplated() && !variable.isInvalidDecl() && !type->isDependentType() &&
           !type->isUndeducedType() && !type->isIncompleteType() && !variable.isInStdNamespace() &&
           !types.members_of(type).empty();
  }

  void describe_blocks(SourceTypes& types) {
    const auto* entry = look_up<FunctionTemplateDecl>(detail_, abi::matched::entry);
    if (entry == nullptr) return;
    for (FunctionDecl* function : llvm::to_vector(entry->specializations())) {
      const QualType block = function->getTemplateSpecializationArgs()->get(0).getAsType();
      if (!function->isDefined()) continue;
      if (llvm::any_of(types.members_of(block), [](const abi::loan::Member& member) {
            return member.kind != abi::loan::Kind::view;
          })) {
        put_in_section(*function, entry_section, types.add(block));
      }
    }
  }

  static void describe_target(SourceTypes& types, CXXMethodDecl& invoker) {
    const auto* handler = dyn_cast<ClassTemplateSpecializationDecl>(invoker.getParent());
    if (handler == nullptr || !handler->isInStdNamespace() ||
        handler->getName() != "_Function_handler") {
      return;
    }
    const TemplateArgumentList& arguments = handler->getTemplateArgs();
    put_in_section(invoker, invoker_section,
                   types.add_function(arguments[0].getAsType(), arguments[1].getAsType()));
  }

  static void describe_variable(SourceTypes& types, MangleContext& mangler, const VarDecl& variable,
                                TypeTable& table) {
    if (!has_pointers(types, variable)) return;
    std::string name;
    llvm::raw_string_ostream stream(name);
    if (mangler.shouldMangleDeclName(&variable)) {
      mangler.mangleName(GlobalDecl(&variable), stream);
    } else {
      name = variable.getName().str();
    }
    if (!StringRef(name).contains(unnamed))
      table.variables.push_back({name, types.add(variable.getMostRecentDecl()->getType())});
  }

  static void describe_class(SourceTypes& types, MangleContext& mangler,
                             const CXXRecordDecl& record, TypeTable& table) {
    if (record.isDependentContext() || record.isAbstract() || record.isInStdNamespace()) return;
    std::string name;
    llvm::raw_string_ostream stream(name);
    mangler.mangleCXXVTable(&record, stream);
    const std::uint32_t type = types.add_class(record);
    if (!StringRef(name).contains(unnamed)) {
      table.virtual_tables.push_back({name, type});
      return;
    }
    for (Decl* member : record.decls()) {
      if (auto* maker = dyn_cast<CXXConstructorDecl>(member))
        put_in_section(*maker, constructor_section, type);
      if (const auto* makers = dyn_cast<FunctionTemplateDecl>(member)) {
        for (FunctionDecl* maker : makers->specializations()) {
          if (isa<CXXConstructorDecl>(maker)) put_in_section(*maker, constructor_section, type);
        }
      }
    }
  }

  /// Has Clang emit `Lister<type>::find`, if there is one.
  std::string lister_of(QualType type) {
    auto* lister = look_up<ClassTemplateDecl>(detail_, abi::matched::lister);
    if (lister == nullptr) return {};
    ASTContext& context = sema_->getASTContext();
    const SourceLocation at = type->getAsCXXRecordDecl()->getLocation();
    TemplateArgumentListInfo arguments(at, at);
    arguments.addArgument({TemplateArgument(type), context.getTrivialTypeSourceInfo(type, at)});
    const QualType made = sema_->CheckTemplateIdType(
        ElaboratedTypeKeyword::None, TemplateName(lister), at, arguments, nullptr, false);
    if (made.isNull() || !sema_->isCompleteType(at, made)) return {};
    auto* find = look_up<CXXMethodDecl>(made->getAsCXXRecordDecl(), "find");
    if (find == nullptr) return {};
    if (listers_.insert(find)) {
      put_in_section(*find, lister_section, static_cast<std::uint32_t>(listers_.size()));
      find->addAttr(UsedAttr::CreateImplicit(context));
      sema_->InstantiateFunctionDefinition(at, find, true, true, true);
      sema_->PerformPendingInstantiations();
    }
    return find->getAttr<SectionAttr>()->getName().str();
  }

  void emit(ASTContext& context, const std::string& comment) {
    const QualType type = context.getStringLiteralArrayType(context.CharTy, comment.size());
    StringLiteral* text = StringLiteral::Create(context, comment, StringLiteralKind::Ordinary,
                                                false, type, {SourceLocation()});
    compiler_.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(
        FileScopeAsmDecl::Create(context, context.getTranslationUnitDecl(), text, {}, {})));
  }

  CompilerInstance& compiler_;
  Sema* sema_ = nullptr;
  const NamespaceDecl* detail_ = nullptr;
  llvm::SetVector<const VarDecl*> variables_;
  std::vector<const VarDecl*> locals_;
  llvm::SetVector<const CXXRecordDecl*> classes_;
  llvm::SetVector<CXXMethodDecl*> invokers_;
  llvm::SetVector<const CXXMethodDecl*> listers_;
};

class DescribeTypes final : public PluginASTAction {
 public:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler,
                                                 StringRef /*file*/) override {
    using namespace frontend;
    const bool emits = llvm::is_contained({EmitObj, EmitAssembly, EmitBC, EmitLLVM},
                                          compiler.getFrontendOpts().ProgramAction);
    if (!emits || !compiler.getLangOpts().CPlusPlus) return std::make_unique<ASTConsumer>();
    return std::make_unique<Describer>(compiler);
  }

  bool ParseArgs(const CompilerInstance& /*compiler*/,
                 const std::vector<std::string>& /*arguments*/) override {
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }
};

// Clang loads a pass plugin before it parses, so `-fpass-plugin` is enough for this too.
const FrontendPluginRegistry::Add<DescribeTypes> registration("ingot", "describes types");

}  // namespace
}  // namespace ingot::plugin
