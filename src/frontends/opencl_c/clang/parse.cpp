// From libclang's cursors to Syntax. Whatever is not recognised for certain becomes `unsupported`.
#include <algorithm>
#include <numeric>
#include <span>

#include "base/errors.hpp"
#include "frontends/opencl_c/clang/cursors.hpp"

namespace weft::opencl_c {
namespace {

using Kind = Syntax::Kind;

constexpr int max_depth = 500;

class Reader {
 public:
  explicit Reader(std::string_view source) : source_(source) {}

  Unit read(const Translation& translation) {
    for (const CXCursor each : translation.declarations()) {
      if (each.kind == CXCursor_VarDecl) unit_.constants.push_back(read(each));
      if (each.kind != CXCursor_FunctionDecl || clang_isCursorDefinition(each) == 0) continue;
      Function function{.result = type_from(clang_getCursorResultType(each)).value_or(Type{})};
      for (const CXCursor child : children_of(each)) {
        if (child.kind == CXCursor_ParmDecl) function.parameters.push_back(read(child));
        if (child.kind == CXCursor_CompoundStmt) function.body = read(child);
      }
      const auto [entry, is_new] = unit_.functions.emplace(take(clang_getCursorSpelling(each)), std::move(function));
      if (!is_new) entry->second.body = unsupported(each, "a function of several types");
    }
    return std::move(unit_);
  }

 private:
  static std::string place_of(CXCursor cursor) { return describe(clang_getCursorLocation(cursor)); }
  static Syntax unsupported(CXCursor cursor, std::string what) {
    return {.kind = Kind::unsupported, .text = std::move(what), .place = place_of(cursor)};
  }

  std::string_view text_between(unsigned begin, unsigned end) const {
    return source_.substr(begin, std::max(begin, end) - begin);
  }
  std::string_view text_of(CXCursor cursor) const { return text_between(begin_of(cursor), end_of(cursor)); }

  Syntax with(Kind kind, std::span<const CXCursor> children, std::string text = "") {
    Syntax syntax{.kind = kind, .text = std::move(text)};
    for (const CXCursor child : children) syntax.children.push_back(read(child));
    return syntax;
  }

  Syntax read(CXCursor cursor) {
    if (depth_ == max_depth) return unsupported(cursor, "code that is nested this deeply");
    ++depth_;
    const bool is_statement = clang_isStatement(cursor.kind) != 0;
    const std::optional<Type> type = is_statement ? Type{} : type_of(cursor);
    Syntax syntax = is_statement                           ? statement(cursor)
                    : clang_isExpression(cursor.kind) != 0 ? expression(cursor, type.value_or(Type{}))
                                                           : declaration(cursor);
    --depth_;
    if (!type)
      return unsupported(cursor,
                         fmt::format("the type '{}'", take(clang_getTypeSpelling(clang_getCursorType(cursor)))));
    syntax.type = *type;
    syntax.place = place_of(cursor);
    return syntax;
  }

  // libclang reports an array parameter with its declared type, even in expressions, so it is made a pointer here.
  static std::optional<Type> type_of(CXCursor cursor) {
    const CXType type = clang_getCanonicalType(clang_getCursorType(cursor));
    const bool is_array = type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray;
    const CXCursor named = cursor.kind == CXCursor_ParmDecl || clang_isExpression(cursor.kind) != 0
                               ? clang_getCursorReferenced(cursor)
                               : clang_getNullCursor();
    if (!is_array || named.kind != CXCursor_ParmDecl) return type_from(type);
    const std::optional<Type> element = type_from(clang_getElementType(type));
    return element ? std::optional(Type{Type::Kind::pointer, {}, 1, {*element}}) : std::nullopt;
  }

  Syntax declaration(CXCursor cursor) {
    const CXCursor initial =
        cursor.kind == CXCursor_VarDecl ? clang_Cursor_getVarDeclInitializer(cursor) : clang_getNullCursor();
    Syntax syntax = with(Kind::declaration, std::span(&initial, clang_Cursor_isNull(initial) != 0 ? 0 : 1));
    syntax.value = end_of(cursor);
    return syntax;
  }

  Syntax statement(CXCursor cursor) {
    std::vector<CXCursor> children = children_of(cursor);
    switch (cursor.kind) {
      case CXCursor_NullStmt: return {};
      case CXCursor_CompoundStmt: return with(Kind::block, children, "scope");
      case CXCursor_DeclStmt:
        std::erase_if(children, [](CXCursor child) { return child.kind != CXCursor_VarDecl; });
        return with(Kind::block, children);
      case CXCursor_IfStmt: return with(Kind::branch, children);
      case CXCursor_ForStmt: return for_loop(cursor, children);
      case CXCursor_WhileStmt: return {.kind = Kind::loop, .children = {{}, read(children[0]), {}, read(children[1])}};
      case CXCursor_DoStmt:
        return {.kind = Kind::loop, .text = "do", .children = {{}, read(children[1]), {}, read(children[0])}};
      case CXCursor_SwitchStmt: return choice(children);
      case CXCursor_BreakStmt: return with(Kind::jump, {}, "break");
      case CXCursor_ContinueStmt: return with(Kind::jump, {}, "continue");
      case CXCursor_ReturnStmt: return with(Kind::jump, children, "return");
      case CXCursor_UnexposedStmt:
        if (text_of(cursor).starts_with("__attribute__") && children.size() == 1) return read(children[0]);
        [[fallthrough]];
      default:
        with(Kind::block, children);  // Read only to record the work-item dimensions that it uses.
        return unsupported(
            cursor, fmt::format("a statement of this kind ({})", take(clang_getCursorKindSpelling(cursor.kind))));
    }
  }

  // An omitted clause has no cursor, so the semicolons in the text tell which clauses are present.
  Syntax for_loop(CXCursor cursor, std::span<const CXCursor> children) {
    Syntax loop{.kind = Kind::loop,
                .children = {{}, {Kind::literal, number_type(DType::int32), "", 1}, {}, read(children.back())}};
    std::ptrdiff_t part = 0;
    unsigned done = begin_of(cursor);
    for (const CXCursor child : children.first(children.size() - 1)) {
      part += std::ranges::count(text_between(done, begin_of(child)), ';');
      if (part > 2) return unsupported(cursor, "a loop of this form");
      loop.children[part] = read(child);
      done = end_of(child) - (child.kind == CXCursor_DeclStmt ? 1 : 0);
    }
    return loop;
  }

  Syntax choice(std::span<const CXCursor> children) {
    Syntax syntax = with(Kind::choice, children.first(1));
    for (CXCursor each :
         children[1].kind == CXCursor_CompoundStmt ? children_of(children[1]) : std::vector{children[1]}) {
      while (each.kind == CXCursor_CaseStmt || each.kind == CXCursor_DefaultStmt) {
        const std::vector<CXCursor> parts = children_of(each);
        syntax.children.push_back(parts.size() > 2 ? unsupported(each, "a range of cases")
                                                   : with(Kind::label, std::span(parts).first(parts.size() - 1)));
        each = parts.back();
      }
      syntax.children.push_back(read(each));
    }
    return syntax;
  }

  static Syntax literal(CXCursor cursor, const Type& type) {
    const std::optional<ir::Bits> value = type.size() == 1 ? constant_of(cursor, type.base) : std::nullopt;
    return value ? Syntax{.kind = Kind::literal, .value = *value} : unsupported(cursor, "this constant");
  }

  Syntax expression(CXCursor cursor, const Type& type) {
    const std::vector<CXCursor> operands = operands_of(cursor);
    const CXCursor named = clang_getCursorReferenced(cursor);
    switch (cursor.kind) {
      case CXCursor_IntegerLiteral:
      case CXCursor_FloatingLiteral:
      case CXCursor_CharacterLiteral:
      case CXCursor_CXXBoolLiteralExpr:
      case CXCursor_UnaryExpr: return literal(cursor, type);
      case CXCursor_DeclRefExpr:
        return named.kind == CXCursor_EnumConstantDecl ? literal(cursor, type)
                                                       : Syntax{.kind = Kind::variable, .value = end_of(named)};
      case CXCursor_ParenExpr: return read(operands[0]);
      case CXCursor_CompoundLiteralExpr: return read(operands.back());
      case CXCursor_InitListExpr: return with(Kind::list, operands);
      case CXCursor_CStyleCastExpr: return conversion(operands.back(), type);
      case CXCursor_ArraySubscriptExpr: return with(Kind::subscript, operands);
      case CXCursor_ConditionalOperator: return with(Kind::conditional, operands);
      case CXCursor_CallExpr: return call(cursor, operands);
      case CXCursor_MemberRefExpr: return field(named, operands[0], type);
      case CXCursor_UnaryOperator: {
        const CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(cursor);
        const bool is_postfix = kind == CXUnaryOperator_PostInc || kind == CXUnaryOperator_PostDec;
        return with(is_postfix ? Kind::postfix : Kind::prefix, operands,
                    take(clang_getUnaryOperatorKindSpelling(kind)));
      }
      case CXCursor_BinaryOperator:
      case CXCursor_CompoundAssignOperator: {
        const std::string sign = take(clang_getBinaryOperatorKindSpelling(clang_getCursorBinaryOperatorKind(cursor)));
        const bool assigns = sign == "=" || cursor.kind == CXCursor_CompoundAssignOperator;
        return with(assigns ? Kind::assignment : Kind::binary, operands,
                    sign.substr(0, sign.size() - (assigns ? 1 : 0)));
      }
      default:
        if (cursor.kind == CXCursor_UnexposedExpr && operands.size() == 1) return unexposed(cursor, operands[0], type);
        return unsupported(cursor, "an expression of this kind");
    }
  }

  // Implicit conversions, swizzles and `as_` functions have one cursor kind, so only their text tells them apart.
  Syntax unexposed(CXCursor cursor, CXCursor operand, const Type& type) {
    if (begin_of(cursor) != begin_of(operand)) {
      return text_of(cursor).starts_with("__builtin_astype") ? with(Kind::reinterpretation, {&operand, 1})
                                                             : unsupported(cursor, "an expression of this kind");
    }
    if (end_of(cursor) == end_of(operand)) return conversion(operand, type);
    Syntax swizzle{.kind = Kind::selection, .children = {dereferenced(read(operand))}};
    const auto lanes = lanes_named(text_of(cursor), static_cast<int>(swizzle.children[0].type.length));
    if (!lanes || !swizzle.children[0].type.is_vector() || std::ssize(*lanes) != type.size())
      return unsupported(cursor, "this swizzle");
    swizzle.parts = *lanes;
    return swizzle;
  }

  // A true bool becomes all ones in a vector, but libclang shows an ordinary conversion, so that case is not lifted.
  Syntax conversion(CXCursor operand, const Type& type) {
    Syntax syntax = with(Kind::conversion, {&operand, 1});
    for (const Syntax* from = &syntax; type.is_vector() && from->kind == Kind::conversion;) {
      from = from->children.data();
      if (from->type == number_type(DType::boolean)) return unsupported(operand, "a bool as a vector");
    }
    return syntax;
  }

  static Syntax dereferenced(Syntax syntax) {
    if (syntax.type.kind != Type::Kind::pointer) return syntax;
    return {
        .kind = Kind::prefix, .type = syntax.type.members[0], .text = "*", .children = {syntax}, .place = syntax.place};
  }

  Syntax field(CXCursor declaration, CXCursor record, const Type& type) {
    std::int64_t first = 0;
    for (const CXCursor each : children_of(clang_getCursorSemanticParent(declaration))) {
      if (clang_equalCursors(each, declaration) != 0) break;
      if (each.kind == CXCursor_FieldDecl) first += type_from(clang_getCursorType(each)).value_or(Type{}).size();
    }
    Syntax syntax{
        .kind = Kind::selection, .parts = std::vector<int>(type.size()), .children = {dereferenced(read(record))}};
    std::iota(syntax.parts.begin(), syntax.parts.end(), first);
    return syntax;
  }

  Syntax call(CXCursor cursor, std::span<const CXCursor> operands) {
    const std::string name = take(clang_getCursorSpelling(cursor));
    // INFINITY is such a call.
    if (name.starts_with("__builtin_")) return literal(cursor, type_of(cursor).value_or(Type{}));
    if (name.starts_with("get_") && operands.size() == 2 && !unit_.functions.contains(name)) {
      const ir::Bits dimension = constant_of(operands[1], DType::uint32).value_or(0);
      if (dimension < 3) unit_.dimensions = std::max(unit_.dimensions, static_cast<int>(dimension) + 1);
    }
    return with(Kind::call, operands.subspan(1), name);
  }

  std::string_view source_;
  Unit unit_;
  int depth_ = 0;
};

Unit parse(const std::string& source) {
  const Translation translation(source);
  if (const std::vector<Diagnostic> errors = translation.errors(); !errors.empty()) throw ProgramError(errors);
  return Reader(source).read(translation);
}

std::optional<std::string> last_string(const std::string& source) { return Translation(source).last_string(); }

}  // namespace
}  // namespace weft::opencl_c

const weft::opencl_c::Parser* weft_parser() {
  static constexpr weft::opencl_c::Parser parser{weft::opencl_c::parse, weft::opencl_c::last_string};
  return &parser;
}
