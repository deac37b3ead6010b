#include "backends/gpu/cuda/blas.hpp"

#include <algorithm>
#include <utility>

#include "base/environment.hpp"
#include "base/errors.hpp"

namespace weft::cuda {
namespace {

using Matrices = gpu::Product::Matrices;

constexpr const char* blas_variable = "WEFT_CUBLAS";
constexpr double least_terms = 1 << 24;

void check_blas(int status, const char* call) {
  if (status != 0) fail("cuBLAS failed in {} ({}); set {}=none to do without it", call, status, blas_variable);
}

// As BLAS has a matrix: in columns, or else transposed.
struct Layout {
  int is_transposed;
  int leading;
};

std::optional<Layout> layout_of(const Matrices& matrices, std::int64_t rows, std::int64_t columns) {
  if (matrices.down == 1 && matrices.across >= rows && std::in_range<int>(matrices.across))
    return Layout{0, static_cast<int>(matrices.across)};
  if (matrices.across == 1 && matrices.down >= columns && std::in_range<int>(matrices.down))
    return Layout{1, static_cast<int>(matrices.down)};
  return std::nullopt;
}

// A result in rows is the transpose of the product of the transposes.
gpu::Product with_result_in_columns(gpu::Product product) {
  if (product.result.down == 1) return product;
  std::swap(product.rows, product.columns);
  std::swap(product.left, product.right);
  for (Matrices* const each : {&product.result, &product.left, &product.right}) std::swap(each->down, each->across);
  return product;
}

}  // namespace

std::unique_ptr<Blas> Blas::open(const Context& context, Handle stream, const std::vector<std::string>& files) {
  const std::optional<std::string> named = environment(blas_variable);
  if (named ? named == "none" : std::ranges::none_of(files, Library::can_open)) return nullptr;
  return std::make_unique<Blas>(context, stream, files);
}

Blas::Blas(const Context& context, Handle stream, const std::vector<std::string>& files)
    : library_("cuBLAS", blas_variable, files) {
  int (*create)(Handle*) = nullptr;
  int (*destroy)(Handle) = nullptr;
  int (*set_stream)(Handle, Handle) = nullptr;
  library_.bind(create, "cublasCreate_v2");
  library_.bind(destroy, "cublasDestroy_v2");
  library_.bind(set_stream, "cublasSetStream_v2");
  Handle handle = nullptr;
  check_blas(create(&handle), "cublasCreate");
  handle_ = context.own(handle, destroy);
  check_blas(set_stream(handle, stream), "cublasSetStream");
}

bool Blas::suits(const gpu::Product& product) {
  const auto [type, batch, rows, columns, depth, result, left, right] = with_result_in_columns(product);
  return static_cast<double>(batch * rows * columns) * static_cast<double>(depth) >= least_terms &&
         std::in_range<int>(std::max({batch, rows, columns, depth})) && result.down == 1 && result.across >= rows &&
         layout_of(result, rows, columns) && layout_of(left, rows, depth) && layout_of(right, depth, columns);
}

void Blas::multiply(const gpu::Product& product) const {
  product.type == DType::float32 ? multiply_as<float>("cublasSgemmStridedBatched", product)
                                 : multiply_as<double>("cublasDgemmStridedBatched", product);
}

template <class T>
void Blas::multiply_as(const char* function, const gpu::Product& product) const {
  int (*gemm)(Handle, int, int, int, int, int, const T*, const void*, int, std::int64_t, const void*, int, std::int64_t,
              const T*, void*, int, std::int64_t, int) = nullptr;
  library_.bind(gemm, function);
  const auto [type, batch, rows, columns, depth, result, left, right] = with_result_in_columns(product);
  const Layout a = layout_of(left, rows, depth).value_or(Layout());
  const Layout b = layout_of(right, depth, columns).value_or(Layout());
  const T one = 1;
  const T zero = 0;
  check_blas(
      gemm(handle_.get(), a.is_transposed, b.is_transposed, static_cast<int>(rows), static_cast<int>(columns),
           static_cast<int>(depth), &one, left.data, a.leading, left.between, right.data, b.leading, right.between,
           &zero, result.data, static_cast<int>(result.across), result.between, static_cast<int>(batch)),
      function);
}

}  // namespace weft::cuda
