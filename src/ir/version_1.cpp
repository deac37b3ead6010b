#include "ir/version_1.hpp"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "base/errors.hpp"
#include "ir/splice.hpp"

namespace weft::ir::version_1 {
namespace {

// A Carry is three arrays in a Loop: the initial one before it, the carried one in it, and a result after it.
class Upgrader {
 public:
  Upgrader(const Program& flat, const std::map<std::size_t, Marker>& markers)
      : flat_(flat), markers_(markers), copier_(flat, program_, declare_variables()) {}

  Program run() {
    match_loops();
    for (place_ = 0; place_ < flat_.definitions.size(); ++place_) {
      const auto marker = markers_.find(place_);
      if (marker == markers_.end()) {
        copier_.copy_definition(place_);
      } else {
        std::visit([&](const auto& each) { upgrade(each); }, marker->second);
      }
    }
    for (const Output& output : flat_.outputs)
      program_.outputs.push_back({output.name, copier_.renamed(output.array), output.is_complex});
    return std::move(program_);
  }

 private:
  struct OpenLoop {
    Loop loop;
    std::size_t opened;
    std::vector<ArrayId> joined{};  // The targets of its Appends, as arrays of the flat program.
  };

  std::vector<Expr> declare_variables() {
    std::vector<Expr> variables;
    for (const Variable& variable : flat_.variables) variables.push_back(program_.declare(variable));
    return variables;
  }

  void match_loops() {
    std::vector<std::size_t> starts;
    for (const auto& [place, marker] : markers_) {
      if (std::holds_alternative<Repeat>(marker)) starts.push_back(place);
      if (std::holds_alternative<Repeat>(marker) || std::holds_alternative<Carry>(marker)) continue;
      if (starts.empty()) refuse("definition {} is in no repeat", place);
      if (const auto* append = std::get_if<Append>(&marker)) appended_.emplace(starts.back(), append->onto);
      if (const auto* again = std::get_if<Again>(&marker)) {
        ends_.emplace(starts.back(), again);
        starts.pop_back();
      }
    }
    if (!starts.empty()) refuse("a repeat has no end");
  }

  std::vector<ArrayType> types_of(const std::vector<ArrayId>& arrays) {
    std::vector<ArrayType> types;
    for (const ArrayId array : arrays) types.push_back(copier_.copy(flat_.arrays.at(slot(array))));
    return types;
  }

  void rename(const std::vector<ArrayId>& arrays, const std::vector<ArrayId>& to) {
    for (std::size_t k = 0; k < arrays.size(); ++k) copier_.renamed(arrays[k]) = to[k];
  }

  void upgrade(const Carry& carry) {
    copier_.renamed(flat_.definitions[place_].results.at(0)) = copier_.renamed(carry.initial);
  }

  void upgrade(const Repeat& repeat) {
    const std::vector<ArrayId>& carried = ends_.at(place_)->carried;
    Loop loop{copier_.copy({&repeat.count, 1})[0], program_.variable_of(program_.declare({Variable::Kind::computed}))};
    for (const ArrayId array : carried) loop.initial.push_back(copier_.renamed(array));
    for (auto [each, end] = appended_.equal_range(place_); each != end; ++each)
      copier_.renamed(each->second) = Copier::undefined;
    open_.push_back({loop, program_.open_region()});
    rename(carried, program_.define_with(Carried{}, types_of(carried)));
  }

  void upgrade(const Append& append) {
    const Expr length = flat_.arrays.at(slot(append.onto)).shape.at(0);
    const auto sets_to_zero = [&](const Definition& definition) {
      const auto* let = std::get_if<Let>(&definition.operation);
      return let != nullptr && let->variable == flat_.variable_of(length) && flat_.graph.as_integer(let->value) == 0;
    };
    if (flat_.graph[length].op != Op::variable || std::ranges::none_of(flat_.definitions, sets_to_zero) ||
        std::ranges::count(std::views::values(appended_), append.onto) > 1)
      refuse("definition {}: rows can be appended once in a loop, to an array that starts with none", place_);
    open_.back().joined.push_back(append.onto);
    open_.back().loop.body.yields.push_back(copier_.renamed(append.rows));
  }

  void upgrade(const Again& again) {
    auto [loop, opened, joined] = std::move(open_.back());
    open_.pop_back();
    std::vector<ArrayId> yields;
    for (const ArrayId next : again.next) yields.push_back(copier_.renamed(next));
    yields.insert(yields.end(), loop.body.yields.begin(), loop.body.yields.end());
    loop.body = program_.close_region(opened, yields);
    loop.stop = copier_.copy({&again.stop, 1})[0];
    std::vector<ArrayId> results = again.carried;
    for (const ArrayId array : joined) {
      copier_.renamed(flat_.variable_of(flat_[array].shape[0])) = program_.declare({Variable::Kind::computed});
      results.push_back(array);
    }
    rename(results, program_.define_with(loop, types_of(results)));
  }

  const Program& flat_;
  const std::map<std::size_t, Marker>& markers_;
  Program program_;
  Copier copier_;
  std::map<std::size_t, const Again*> ends_;      // By the place of the Repeat.
  std::multimap<std::size_t, ArrayId> appended_;  // Likewise.
  std::vector<OpenLoop> open_;
  std::size_t place_ = 0;
};

}  // namespace

Program with_regions(const Program& flat, const std::map<std::size_t, Marker>& markers) {
  try {
    return Upgrader(flat, markers).run();
  } catch (const std::out_of_range&) {
    refuse("it refers to an array, an axis or a variable that it does not have");
  }
}

}  // namespace weft::ir::version_1
