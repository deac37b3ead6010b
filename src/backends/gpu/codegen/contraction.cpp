// Matrix products. A group takes a tile of 64 by 64 results, and each thread keeps 4 by 4 of them in registers, while
// slices of both operands pass through local memory. The device's own library is offered the work first.
#include <algorithm>
#include <map>
#include <ranges>

#include "backends/gpu/codegen/kernels.hpp"
#include "backends/gpu/codegen/operators.hpp"

namespace weft::gpu {
namespace {

constexpr std::int64_t product_tile = 64;

// Sums go by blocks of 256 terms, so that rounding errors grow slowly. Rows of the slices are padded against conflicts.
constexpr std::string_view product_form = R"(
  LOCAL ALIGNED(16) $T left_slice[16 * 68];
  LOCAL ALIGNED(16) $T right_slice[16 * 68];
  const idx first_column = REMAINDER(across, GROUP) * 64;
  const idx first_row = REMAINDER(down, QUOTIENT(across, GROUP)) * 64;
  const idx matrix = QUOTIENT(down, QUOTIENT(across, GROUP));
  idx left_start[4], right_start[4];
  $T totals[16], sums[16];
  UNROLL for (i32 u = 0; u < 4; ++u) {
    $starts
  }
  UNROLL for (i32 k = 0; k < 16; ++k) totals[k] = $zero;
  for (idx block = 0; block < depth; block += 256) {
    UNROLL for (i32 k = 0; k < 16; ++k) sums[k] = $zero;
    for (idx first = block; first < MIN(block + 256, depth); first += 16) {
      BARRIER();
      UNROLL for (i32 u = 0; u < 4; ++u) {
        $slices
      }
      BARRIER();
      UNROLL for (i32 term = 0; term < 16; ++term) {
        UNROLL for (i32 k = 0; k < 16; ++k) {
          const $T a = left_slice[term * 68 + THREAD / 16 * 4 + k / 4];
          const $T b = right_slice[term * 68 + THREAD % 16 * 4 + k % 4];
          sums[k] = $product;
        }
      }
    }
    UNROLL for (i32 k = 0; k < 16; ++k) totals[k] = $sum;
  }
  UNROLL for (i32 k = 0; k < 16; ++k) {
    const idx row = first_row + THREAD / 16 * 4 + k / 4, column = first_column + THREAD % 16 * 4 + k % 4;
    if (row >= rows || column >= columns) continue;
    idx at = 0;
    $place
    result[at] = totals[k];
  })";

constexpr std::string_view start_form = R"({
    idx at = 0;
    const idx $line = MIN(first_$line + $own, $lines - 1);
    $offset
    $side_start[u] = at;
  })";

constexpr std::string_view slice_form = R"({
    idx at = $side_start[u];
    const idx term = MIN(first + $term, depth - 1);
    $offset
    $side_slice[($term) * 68 + $own] = first + $term < depth ? $side[at] : $zero;
  })";

// The labels of one role count together, in row-major order, as one axis of a batch of plain products.
enum Role : std::uint8_t { batch, row, column, depth };
enum Side : std::uint8_t { result, left, right };

struct Label {
  int number;
  Size extent = 1;
  std::array<std::optional<Size>, 3> strides{};  // By side. An array that broadcasts has none.
};

class ProductWriter {
 public:
  ProductWriter(const ir::Contract& contract, Script& script)
      : script_(script), arrays_{script.result(), contract.operands[0], contract.operands[1]} {
    std::map<int, Label> labels;
    for (const Side side : {result, left, right}) {
      const ir::ArrayId array = arrays_.at(side);
      for (std::size_t axis = 0; axis < script.rank(array); ++axis) {
        if (script.program.graph.as_integer(script.program[array].shape[axis]) == 1) continue;
        const int number = side == result ? static_cast<int>(axis) : contract.labels.at(side - 1)[axis];
        Label& label = labels.try_emplace(number, Label{number}).first->second;
        label.extent = script.count(array, axis, axis + 1);
        label.strides.at(side) = script.count(array, axis + 1, script.rank(array));
        last_labels_.at(side) = number;
      }
    }
    for (const Label& label : std::views::values(labels)) {
      const auto& [in_result, in_left, in_right] = label.strides;
      roles_.at(!in_result             ? depth
                : in_left && !in_right ? row
                : in_right && !in_left ? column
                                       : batch)
          .push_back(label);
    }
  }

  void write() {
    const Size is_taken = script_.hold(0);
    script_.when(are_roles_axes(), [&] { offer(is_taken); });
    script_.when(1 - is_taken, [&] { write_tiles(); });
  }

 private:
  Size extent_of(Role role) const {
    Size product = 1;
    for (const Label& label : roles_.at(role)) product = product * label.extent;
    return product;
  }

  // Whether each role has one stride in each array.
  Size are_roles_axes() const {
    Size holds = 1;
    for (const std::vector<Label>& labels : roles_) {
      for (std::size_t k = 1; k < labels.size(); ++k) {
        for (const Side side : {result, left, right}) {
          holds = holds * equal(labels[k - 1].strides.at(side).value_or(0),
                                labels[k].strides.at(side).value_or(0) * labels[k].extent);
        }
      }
    }
    return holds;
  }

  void offer(const Size& is_taken) const {
    ir::Graph& graph = script_.program.graph;
    const auto matrices = [&](Side side, Role down, Role across) {
      const auto stride = [&](Role role) {
        return (roles_.at(role).empty() ? 0 : roles_.at(role).back().strides.at(side).value_or(0)).in(graph);
      };
      return OfferProduct::Matrices{arrays_.at(side), {stride(batch), stride(down), stride(across)}};
    };
    const auto size = [&](Role role) { return extent_of(role).in(graph); };
    script_.add(
        {OfferProduct{script_.program.variable_of(is_taken.in(graph)),
                      {size(batch), size(row), size(column), size(depth)},
                      {matrices(result, row, column), matrices(left, row, depth), matrices(right, depth, column)}}});
  }

  // Adds to `at` the offset of that position along a role.
  std::string offset(Side side, Role role, std::string_view position) const {
    Text text;
    text.line("{{\nidx rest = {};", position);
    for (const Label& label : std::views::reverse(roles_.at(role))) {
      const bool is_outermost = &label == roles_.at(role).data();
      if (label.strides.at(side))
        text.line(fmt::runtime(is_outermost ? "at += rest * s{0}_{1};" : "at += REMAINDER(e{0}, rest) * s{0}_{1};"),
                  label.number, static_cast<int>(side));
      if (!is_outermost) text.line("rest = QUOTIENT(e{}, rest);", label.number);
    }
    text.add("(void)rest;\n}");
    return text.str();
  }

  // Neighbouring threads read along whichever of the operand's axes runs along memory.
  void add_operand(Side side, Role role, Blanks& parts) const {
    const bool is_by_depth = std::ranges::count(roles_[depth], last_labels_.at(side), &Label::number) > 0;
    const std::string line = role == row ? "row" : "column";
    Blanks blanks{{"side", side == left ? "left" : "right"},
                  {"line", line},
                  {"lines", line + "s"},
                  {"own", is_by_depth ? "THREAD / 16 + 16 * u" : "THREAD % 64"},
                  {"term", is_by_depth ? "THREAD % 16" : "THREAD / 64 + 4 * u"},
                  {"offset", offset(side, batch, "matrix") + offset(side, role, line)}};
    parts["starts"] += fill(start_form, blanks) + "\n";
    blanks["offset"] = offset(side, depth, "term");
    parts["slices"] += fill(slice_form, blanks) + "\n";
  }

  void write_tiles() const {
    const Size down = ceil_divide(extent_of(row), product_tile);
    const Size across = ceil_divide(extent_of(column), product_tile);
    Arguments arguments{{{"result", arrays_[result]}},
                        {{"left", arrays_[left]}, {"right", arrays_[right]}},
                        {{"rows", extent_of(row)},
                         {"columns", extent_of(column)},
                         {"depth", extent_of(depth)},
                         {"down", down},
                         {"across", across}}};
    for (const Label& label : std::views::join(roles_)) {
      arguments.numbers.emplace_back(fmt::format("e{}", label.number), label.extent);
      for (const int side : {result, left, right}) {
        if (const std::optional<Size>& stride = label.strides.at(side))
          arguments.numbers.emplace_back(fmt::format("s{}_{}", label.number, side), *stride);
      }
    }
    Blanks parts{
        {"place", offset(result, batch, "matrix") + offset(result, row, "row") + offset(result, column, "column")}};
    add_operand(left, row, parts);
    add_operand(right, column, parts);
    const DType type = script_.type(arrays_[result]);
    const auto apply = [&](ir::Op op, const std::vector<std::string>& operands) {
      return operation(script_.dialect, op, type, type, operands);
    };
    script_.dispatch(extent_of(batch) * down * across, arguments,
                     fill(fill(product_form, parts), {{"T", type_name(type)},
                                                      {"zero", literal(script_.dialect, type, 0)},
                                                      {"product", apply(ir::Op::fma, {"a", "b", "sums[k]"})},
                                                      {"sum", apply(ir::Op::add, {"totals[k]", "sums[k]"})}}));
  }

  Script& script_;
  std::array<ir::ArrayId, 3> arrays_;
  std::array<int, 3> last_labels_{};
  std::array<std::vector<Label>, 4> roles_;
};

}  // namespace

void write(const ir::Contract& contract, Script& script) { ProductWriter(contract, script).write(); }

}  // namespace weft::gpu
