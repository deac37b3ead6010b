// OpenCL C as CUDA C++. The prelude does most of it. These rules are for what C++ cannot parse, or would take to mean
// something else: a vector's literal and swizzles, the count of a shift, and the overload of a built-in function.
#include <fmt/format.h>

#include <regex>

#include "backends/gpu/rewriter/rewriters.hpp"
#include "backends/gpu/rewriter/splicer.hpp"
#include "frontends/opencl_c/kernel.hpp"

namespace weft::gpu {
namespace {

constexpr std::string_view entry_form = R"(
}}  // namespace cl
#undef global
#line 1 "entry"
KERNEL(weft_0_kernel)({}, long across, long down, long deep, long threads, long dimensions) {{
  if (threadIdx.x == 0) cl::weft_grid = {{{{across, down, deep}}, threads, dimensions}};
  BARRIER();
  cl::{}({});
}}
)";

// Empty unless it is a number or a vector.
std::string spelling_of(CXType type) {
  const std::optional<opencl_c::Type> known = opencl_c::type_from(type);
  if (!known || known->kind != opencl_c::Type::Kind::number) return "";
  return opencl_c::type_name(known->base, static_cast<int>(known->length));
}

std::string blanks_for(std::size_t count) { return fmt::to_string(fmt::join(std::vector<char>(count, '@'), ", ")); }

class CudaTranslator final : public Splicer {
 public:
  using Splicer::Splicer;

 private:
  bool rewrite(CXCursor cursor) override {
    if (clang_isExpression(cursor.kind) != 0) return expression(cursor);
    const bool is_outermost = clang_getCursorLexicalParent(cursor).kind == CXCursor_TranslationUnit;
    if ((cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_VarDecl) && is_outermost) {
      if (std::exchange(declared_, opencl_c::begin_of(cursor)) != opencl_c::begin_of(cursor))
        insert(declared_, "__device__ ");
    } else if (cursor.kind == CXCursor_DeclStmt) {
      const CXType type = type_of(opencl_c::children_of(cursor).back());
      if (opencl_c::address_space_of(type) == opencl_c::AddressSpace::local)
        insert(opencl_c::begin_of(cursor), "__shared__ ");
    }
    return false;
  }

  bool expression(CXCursor cursor) {
    std::vector<CXCursor> operands = opencl_c::operands_of(cursor);
    const bool is_vector = type_of(cursor).kind == CXType_ExtVector;
    const CXBinaryOperatorKind binary = clang_getCursorBinaryOperatorKind(cursor);
    if (is_vector && (cursor.kind == CXCursor_CompoundLiteralExpr || cursor.kind == CXCursor_InitListExpr)) {
      if (cursor.kind == CXCursor_CompoundLiteralExpr) operands = opencl_c::operands_of(operands.back());
      replace(cursor, fmt::format("weft_vector<{}>({})", spelling_of(type_of(cursor)), blanks_for(operands.size())),
              operands);
    } else if (is_swizzle(cursor)) {
      swizzle(cursor, operands[0]);
    } else if (!is_vector && (binary == CXBinaryOperator_Shl || binary == CXBinaryOperator_Shr ||
                              binary == CXBinaryOperator_ShlAssign || binary == CXBinaryOperator_ShrAssign)) {
      replace(cursor,
              fmt::format("@ {} ((@) & {})", opencl_c::take(clang_getBinaryOperatorKindSpelling(binary)),
                          clang_Type_getSizeOf(type_of(cursor)) == 8 ? 63 : 31),
              operands);
    } else if (cursor.kind == CXCursor_CallExpr && !calls_own_function(cursor)) {
      built_in(cursor, std::span(operands).subspan(1));
    } else {
      return false;
    }
    return true;
  }

  // Several lanes are a constant, so that to assign to them is an error.
  void swizzle(CXCursor cursor, CXCursor operand) {
    const bool is_arrow = type_of(operand).kind != CXType_ExtVector;
    const CXType vector = is_arrow ? clang_getPointeeType(type_of(operand)) : type_of(operand);
    const std::vector<int> lanes =
        opencl_c::lanes_named(text_of(cursor), static_cast<int>(clang_getNumElements(vector)))
            .value_or(std::vector<int>());
    const std::string_view whole = is_arrow ? "(*(@))" : "(@)";
    replace(cursor,
            lanes.size() == 1 ? fmt::format("{}.at[{}]", whole, lanes[0])
                              : fmt::format("weft_lanes<{}>{}", fmt::join(lanes, ", "), whole),
            {&operand, 1});
  }

  // The arguments get the types that Clang has converted them to.
  void built_in(CXCursor cursor, std::span<const CXCursor> arguments) {
    static const std::regex conversion("convert_([a-z]+[0-9]*)(_sat)?(?:_rt([ezpn]))?");
    static const std::regex vector_access("(vload|vstore)([0-9]+)");
    std::string name = name_of(cursor);
    if (std::smatch parts; std::regex_match(name, parts, conversion)) {
      name = fmt::format("weft_convert<{}, {}, '{}'>", parts.str(1), parts[2].matched,
                         parts[3].matched ? parts.str(3) : "-");
    } else if (std::regex_match(name, parts, vector_access)) {
      name = fmt::format("weft_{}<{}>", parts.str(1), parts.str(2));
    } else if (name.starts_with("native_") || name.starts_with("half_") || name.starts_with("fast_")) {
      name.erase(0, name.find('_') + 1);
    } else if (name.starts_with("atom_")) {
      name.replace(0, 4, "atomic");
    }
    std::vector<std::string> forms;
    for (const CXCursor each : arguments)
      forms.push_back(spelling_of(type_of(each)).empty() ? "@" : fmt::format("({})(@)", spelling_of(type_of(each))));
    const bool is_compilers = name == "printf" || name.starts_with("__builtin");
    replace(cursor, fmt::format("{}{}({})", is_compilers ? "" : "built_in::", name, fmt::join(forms, ", ")), arguments);
  }

  unsigned declared_ = ~0U;  // Where the last declaration outside any function began.
};

}  // namespace

std::string translate_to_cuda(const std::string& source, const ir::Native& native, std::size_t results) {
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (std::size_t k = 0; k < results + native.arrays.size() + native.counts.size(); ++k) {
    const bool is_array = k < results + native.arrays.size();
    parameters.push_back(fmt::format("{} a{}", is_array ? "void*" : "int", k));
    arguments.push_back(fmt::format(fmt::runtime(is_array ? "cl::weft_Pointer{{a{}}}" : "a{}"), k));
  }
  return std::string(opencl_in_cuda) + CudaTranslator(source).rewritten() +
         fmt::format(entry_form, fmt::join(parameters, ", "), native.entry, fmt::join(arguments, ", "));
}

}  // namespace weft::gpu
