#include "services/driver/snapshots.hpp"

#include <algorithm>
#include <regex>
#include <set>

#include "base/errors.hpp"
#include "base/memory.hpp"
#include "formats/paths.hpp"
#include "ir/guard.hpp"
#include "services/driver/outputs.hpp"

namespace weft::driver {
namespace {

// The array of which the value is a plain copy.
std::optional<ir::ArrayId> copied_by(const ir::Program& program, ir::Expr value, const ir::Shape& shape) {
  const ir::Node& node = program.graph[value];
  if (node.op != ir::Op::load || program[node.array()].shape != shape) return std::nullopt;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const ir::Node& position = program.graph[node.operands[axis]];
    if (program.graph.as_integer(shape[axis]) != 1 && (position.op != ir::Op::index || position.payload != axis))
      return std::nullopt;
  }
  return node.array();
}

// The last values of carried arrays that the array may be, through branches and copies.
std::set<ir::ArrayId> loop_results_behind(const ir::Program& program, ir::ArrayId output) {
  std::set<ir::ArrayId> found;
  std::set<ir::ArrayId> seen;
  for (std::vector<ir::ArrayId> pending{output}; !pending.empty();) {
    const ir::ArrayId array = pending.back();
    pending.pop_back();
    if (!seen.insert(array).second) continue;
    const ir::Definition& definition = program.definition_of(array);
    const std::size_t which = std::ranges::find(definition.results, array) - definition.results.begin();
    if (const auto* loop = std::get_if<ir::Loop>(&definition.operation);
        loop != nullptr && which < loop->initial.size()) {
      found.insert(array);
    } else if (const auto* branch = std::get_if<ir::Branch>(&definition.operation)) {
      for (const ir::Region& arm : branch->arms) pending.push_back(arm.yields[which]);
    } else if (const auto* map = std::get_if<ir::Map>(&definition.operation)) {
      if (const auto source = copied_by(program, map->values[which], program[array].shape)) pending.push_back(*source);
    }
  }
  return found;
}

// An output replaces its file at the end of the run, and with it any snapshot there.
void expect_writable(const std::filesystem::path& snapshot, const std::vector<PortFile>& outputs) {
  const std::filesystem::path file = formats::file_of(snapshot);
  for (const PortFile& output : outputs) {
    if (destination_of(formats::file_of(output.path)) == destination_of(file))
      refuse("--snapshot and the output {} are in the same file; give one of them another", output.path.string());
  }
  const AtomicFile trial(file);  // It refuses a folder that cannot be written.
}

}  // namespace

std::string Snapshots::Series::name_at(std::int64_t step) const {
  return fmt::format("{}{:0{}}{}", before, step, digits, after);
}

Snapshots::Snapshots(const Request& request, const catalog::Entry& entry, const catalog::Instance& instance,
                     const ir::Program& program)
    : every_(request.every) {
  std::set<std::string> names;
  for (const PortFile& file : match_outputs(entry, request.snapshots)) {
    const std::string pattern = file.path.string();
    std::smatch mark;
    if (!std::regex_search(pattern, mark, std::regex(R"(\{(?::0([1-9]))?\})")))
      refuse("--snapshot {}: the name needs {{}} for the step, or {{:06}} for six digits", pattern);
    if (!file.port || formats::is_archive(file.path) || formats::is_plot(file.path))
      refuse("--snapshot {}: a snapshot is one array, as in an .npy file or an image", pattern);
    if (!names.insert(pattern).second) refuse("--snapshot {} is given twice", pattern);
    const ir::Output& output = program.outputs[*file.port];
    const std::set<ir::ArrayId> results = loop_results_behind(program, output.array);
    if (results.size() != 1 || output.is_complex)
      refuse("--snapshot: the output '{}' is not a real array that a loop carries from step to step", output.name);
    series_.push_back({*results.begin(), mark.prefix(), mark[1].matched ? std::stoul(mark[1]) : 1, mark.suffix()});
    check_output(instance, file);
    expect_writable(series_.back().name_at(every_), match_outputs(entry, request.outputs));
  }
}

std::int64_t Snapshots::until_next(const runtime::LoopState& state) const {
  const auto is_carried = [&](const Series& series) {
    return std::ranges::count(state.loop.results, series.result) > 0;
  };
  return std::ranges::any_of(series_, is_carried) ? every_ - state.done % every_ : ir::endless;
}

// A loop that has stopped itself may not have come to that step.
std::int64_t Snapshots::visit(const runtime::LoopState& state) {
  for (const Series& series : series_) {
    const auto result = std::ranges::find(state.loop.results, series.result);
    if (result == state.loop.results.end() || state.done % every_ != 0 || state.has_stopped) continue;
    const ir::ArrayId array = state.loop.carried[result - state.loop.results.begin()];
    const std::filesystem::path path = series.name_at(state.done);
    std::deque<AtomicFile> files = formats::open_outputs({&path, 1});
    AtomicFile& file = files[0];
    if (formats::is_packed(file) || formats::is_hdf5(path)) {
      const DType type = state.arrays.program()[array].type;
      const auto bytes = static_cast<double>(element_count(type, state.arrays.extents_of(array)) * size_of(type));
      const std::unique_ptr<formats::RowWriter> writer = formats::write_rows(file, {.bytes = bytes});
      runtime::ArrayWriter to{std::bind_front(&formats::RowWriter::append, writer.get())};
      if (formats::is_packed(file) && !file.is_direct()) to.reserve = std::bind_front(reserve_in, std::ref(file));
      state.arrays.write(array, to);
      writer->finish();
    } else {
      formats::write_array(file, state.arrays.contents_of(array));
    }
    file.commit();
  }
  return until_next(state);
}

}  // namespace weft::driver
