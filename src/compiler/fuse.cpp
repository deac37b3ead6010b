// Definitions are visited from last to first, so that all of an array's readers are placed before it is.
#include "compiler/fuse.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "compiler/accesses.hpp"
#include "compiler/cost_model.hpp"
#include "compiler/halo.hpp"
#include "compiler/traits.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

using ir::ArrayId;
using ir::Expr;
using ir::Op;

constexpr std::size_t max_instances = 32;      // Copies of one definition's code.
constexpr std::int64_t max_regenerations = 4;  // How often an array may be recomputed if `Traits::expands`.
constexpr std::size_t max_stages = 48;

// Identifies a stage by its kernel's key and its index. While fusion runs, a kernel's stages are in reverse order.
struct Site {
  std::size_t kernel;
  std::size_t stage;
  auto operator<=>(const Site&) const = default;
};
constexpr Site host{~std::size_t{0}, 0};

// A load, with its position in terms of its site's index.
struct Use {
  Site site;
  Expr load;
  std::size_t time;  // When the load runs, as a place in the program's definitions.
};

using Instance = std::pair<Site, std::vector<Expr>>;

template <class T, class... Choices>
constexpr bool is_one_of = (std::is_same_v<T, Choices> || ...);

// For each array, the places of the definitions at which its memory could be taken for an update. A loop or a branch
// counts at its start, as the update may be anywhere within it or after it.
std::map<ArrayId, std::set<std::size_t>> find_overwrites(const ir::Program& program) {
  std::map<ArrayId, std::set<std::size_t>> overwrites;
  bool has_update = false;
  for (std::size_t place = 0; place < program.definitions.size(); ++place) {
    const ir::Operation& operation = program.definitions[place].operation;
    if (const auto* loop = std::get_if<ir::Loop>(&operation)) {
      for (const ArrayId initial : loop->initial) overwrites[initial].insert(loop->body.definitions[0]);
    } else if (std::holds_alternative<ir::Branch>(operation)) {
      for (const ArrayId yield : ir::sources_of(operation)) overwrites[yield].insert(place);
    } else if (std::holds_alternative<ir::Update>(operation) || std::holds_alternative<ir::UpdateAt>(operation)) {
      overwrites[ir::sources_of(operation)[0]].insert(place);
      has_update = true;
    }
  }
  return has_update ? overwrites : decltype(overwrites)();
}

class Fuser {
 public:
  Fuser(ir::Program& program, const Machine& machine)
      : program_(program),
        graph_(program.graph),
        machine_(machine),
        traits_(find_traits(program)),
        uses_(program.definitions.size()),
        needed_whole_(program.definitions.size()),
        is_read_(program.arrays.size()),
        region_of_(program.definitions.size()),
        overwrites_(find_overwrites(program)) {
    fusion_.inlined.resize(program.definitions.size());
    for (const ir::Output& output : program.outputs) need_whole(output.array);
    for (const ir::Definition& definition : program.definitions) {
      for (const ir::Region& region : ir::regions_of(definition.operation)) {
        for (const std::size_t place : region.definitions) region_of_[place] = region.definitions.back() + 1;
      }
    }
  }

  Fusion run() {
    for (current_ = uses_.size(); current_-- > 0;) {
      const ir::Definition definition = program_.definitions[current_];
      const auto is_read = [&](ArrayId result) { return is_read_[slot(result)]; };
      const bool has_effect = definition.results.empty() || !ir::regions_of(definition.operation).empty() ||
                              std::holds_alternative<ir::Factorise>(definition.operation);
      if (!has_effect && std::ranges::none_of(definition.results, is_read)) continue;
      std::visit([&](const auto& operation) { place(operation, definition.results); }, definition.operation);
    }
    for (auto& [key, kernel] : fusion_.kernels) std::ranges::reverse(kernel.stages);
    return std::move(fusion_);
  }

 private:
  template <class Operation>
  void place(const Operation& operation, const std::vector<ArrayId>& results) {
    if constexpr (std::is_constructible_v<decltype(Kernel::collective), Operation>)
      fusion_.kernels[current_] = {operation, {}, results};
    if constexpr (is_one_of<Operation, ir::Loop, ir::Branch, ir::Update, ir::UpdateAt>) barrier_ = current_;
    read_at(host, ir::expressions_of(operation), std::is_same_v<Operation, ir::Branch> ? start_of(current_) : current_);
    for (const ArrayId source : ir::sources_of(operation)) {
      need_whole(source);
      read_at(host, {element_of(source)});
    }
  }

  void place(ir::Reduce reduce, const std::vector<ArrayId>& results) {
    const ir::Shape shape = program_[reduce.source].shape;
    const Expr element = element_of(reduce.source);
    reduce.source = program_.define_map({element}, shape)[0];
    Stage& stage = stage_at(open_kernel(shape));
    stage.results = {reduce.source};
    stage.values = {element};
    fusion_.kernels[current_].collective = reduce;
    fusion_.kernels[current_].results = results;
    read_at({current_, 0}, {element});
  }

  void place(const ir::Map& map, const std::vector<ArrayId>& results) {
    const ir::Shape shape = program_[results[0]].shape;
    if (machine_.effort == Effort::none || needed_whole_[current_] || is_read_after_overwrite(map))
      return store(map, results, shape);

    std::set<Instance> instances;
    for (const Use& use : uses()) instances.emplace(use.site, graph_[use.load].operands);
    const bool inlines = is_worth_inlining(map, instances, shape);
    const bool has_room = std::ranges::all_of(
        instances, [&](const Instance& each) { return fits_in(each.first) && takes_operands(each.first, map); });
    if (inlines && has_room) return inline_at(map, instances);

    std::optional<std::vector<Halo>> halo = halo_if_staged(shape);
    Kernel* const kernel = halo ? &fusion_.kernels.at(uses().front().site.kernel) : nullptr;
    if (kernel != nullptr && has_room_for_stage(map, {.shape = shape, .results = results, .halo = *halo})) {
      drop_from_operands();
      kernel->stages.push_back({.shape = shape, .halo = std::move(*halo)});
      return compute_at({uses().front().site.kernel, kernel->stages.size() - 1}, map, results);
    }
    if (inlines && traits().expands && kernel == nullptr) return inline_at(map, instances);
    store(map, results, shape);
  }

  // Computing the Map at a reader that comes after an update of its operand would force a copy of all that operand.
  bool is_read_after_overwrite(const ir::Map& map) const {
    if (overwrites_.empty()) return false;
    const std::size_t latest = std::ranges::max(uses(), {}, &Use::time).time;
    return std::ranges::any_of(ir::find_all(graph_, map.values, Op::load), [&](Expr load) {
      const auto places = overwrites_.find(graph_[load].array());
      return places != overwrites_.end() && places->second.upper_bound(current_) != places->second.lower_bound(latest);
    });
  }

  bool is_worth_inlining(const ir::Map& map, const std::set<Instance>& instances, const ir::Shape& shape) const {
    // An edge rule applies to an array, so that one must exist, if only for a tile.
    if (std::ranges::any_of(uses(), [&](const Use& use) { return graph_[use.load].has_edges(); })) return false;
    if (traits().is_view) return !is_worth_packing(map, instances) && !is_worth_padding(map, instances);
    if (instances.size() > max_instances) return false;
    const std::int64_t own = traits().cost;
    if (long_axes(graph_, shape) == 0 && own <= cost::max_repeated_scalar) return true;

    const bool repeats = std::ranges::any_of(instances, [&](const Instance& each) { return is_repeated(each); });
    const std::int64_t copies = count_copies(instances);
    if (repeats) return std::max<std::int64_t>(copies - 1, 1) * own <= cost::memory_pass;
    return (copies - 1) * own <= cost::memory_pass || (traits().expands && copies <= max_regenerations);
  }

  // A matrix that is a view of a vector, such as a strided input, hides its rows and columns from a device. A loop that
  // reads it again and again, as a matrix product does, runs several times faster on a copy.
  bool is_worth_packing(const ir::Map& view, const std::set<Instance>& instances) const {
    const std::vector<Expr>& offset = graph_[view.values[0]].operands;
    if (offset.size() != 1 || std::popcount(graph_[offset[0]].axes) < 2) return false;
    const auto is_in_loop = [&](Expr position) { return !graph_[position].loops.empty(); };
    const auto varies = [&](Expr position) { return graph_[position].axes != 0 || is_in_loop(position); };
    return std::ranges::any_of(instances, [&](const Instance& each) {
      return each.first != host && std::ranges::any_of(each.second, is_in_loop) &&
             std::ranges::all_of(each.second, varies) && is_repeated(each);
    });
  }

  // A window that is too long for a device to pad would apply the edge rule at every tap, and gather.
  bool is_worth_padding(const ir::Map& view, const std::set<Instance>& instances) const {
    const auto slides_far = [&](Expr position) {
      return window_of(graph_, position).bounded && graph_[position].axes != 0 &&
             !window_of(graph_, position, true).bounded;
    };
    return graph_[view.values[0]].has_edges() && std::ranges::any_of(instances, [&](const Instance& each) {
             return std::ranges::any_of(each.second, slides_far);
           });
  }

  // Whether many elements of the site would compute the same element here.
  bool is_repeated(const Instance& instance) const {
    if (instance.first == host) return true;
    const auto is_in_loop = [&](Expr position) { return !graph_[position].loops.empty(); };
    const auto is_looked_up = [&](Expr position) { return !ir::find_all(graph_, {&position, 1}, Op::load).empty(); };
    if (std::ranges::any_of(instance.second, is_in_loop) && std::ranges::any_of(instance.second, is_looked_up))
      return true;
    ir::AxisSet axes = 0;
    for (const Expr position : instance.second) {
      const ir::Node& node = graph_[position];
      if (node.axes != 0 && !node.loops.empty()) return true;
      axes |= node.axes;
    }
    return (long_axes(graph_, stage_at(instance.first).shape) & ~axes) != 0;
  }

  // How often one element would be computed. Instances at different constant positions, such as the columns of a table,
  // do not overlap, nor do those at different offsets within a stride, such as x[2i] and x[2i + 1].
  std::int64_t count_copies(const std::set<Instance>& instances) const {
    std::map<std::pair<Site, std::vector<std::optional<std::int64_t>>>, std::int64_t> overlapping;
    std::map<Site, std::int64_t> most;
    for (const auto& [site, position] : instances) {
      std::vector<std::optional<std::int64_t>> constants(position.size());
      std::ranges::transform(position, constants.begin(), [&](Expr each) {
        const Window window = window_of(graph_, each);
        const auto offset = window.bounded && window.low == window.high ? graph_.as_integer(window.low) : std::nullopt;
        return offset && window.scale > 1 ? std::optional(*offset % window.scale) : graph_.as_integer(each);
      });
      most[site] = std::max(most[site], ++overlapping[{site, constants}]);
    }
    std::int64_t copies = 0;
    for (const auto& [site, count] : most) copies += count;
    return copies;
  }

  bool fits_in(Site site) { return traits().is_view || site == host || sizes_[site] + traits().size <= max_stage_size; }

  // An array can be staged if one kernel has all its readers, and each tile needs a part of about the tile's size.
  std::optional<std::vector<Halo>> halo_if_staged(const ir::Shape& shape) {
    const std::size_t kernel = uses().front().site.kernel;
    const auto elsewhere = [&](const Use& use) { return use.site == host || use.site.kernel != kernel; };
    if (std::ranges::any_of(uses(), elsewhere)) return std::nullopt;

    std::vector<Read> reads;
    for (const Use& use : uses()) reads.push_back({&stage_at(use.site), windows_of(graph_, use.load)});
    return halo_of(graph_, machine_, shape, stage_at({kernel, 0}), reads);
  }

  bool has_room_for_stage(const ir::Map& map, const Stage& stage) {
    const Site site = uses().front().site;
    const Kernel& kernel = fusion_.kernels.at(site.kernel);
    if (kernel.stages.size() >= max_stages || !takes_operands(site, map)) return false;
    if (!machine_.has_local_memory()) return true;
    const ir::Point tile = least_tile(long_axes(graph_, kernel.stages[0].shape));
    return kernel.collective.index() == 0 &&
           local_bytes(program_, kernel, tile) + local_bytes(program_, {.stages = {stage}}, tile) <=
               machine_.local_bytes;
  }

  // Whether the site's kernel stays within `max_arrays` if it reads the Map's operands instead of its result.
  bool takes_operands(Site site, const ir::Map& map) {
    if (site == host || traits().is_view || operands_[site.kernel].size() + max_stage_size < machine_.max_arrays)
      return true;
    std::set<ArrayId> operands = operands_[site.kernel];
    for (const Expr load : ir::find_all(graph_, map.values, Op::load)) operands.insert(graph_[load].array());
    return operands.size() + fusion_.kernels.at(site.kernel).results.size() <= machine_.max_arrays;
  }

  void inline_at(const ir::Map& map, const std::set<Instance>& instances) {
    fusion_.inlined[current_] = true;
    drop_from_operands();
    const std::size_t latest = std::ranges::max(uses(), {}, &Use::time).time;
    for (const auto& [site, position] : instances) {
      if (!traits().is_view) sizes_[site] += traits().size - 1;  // It takes the place of a load.
      read_at(site, ir::substitute(graph_, map.values, position), latest);
    }
  }

  void store(const ir::Map& map, const std::vector<ArrayId>& results, const ir::Shape& shape) {
    std::optional<Site> shared = machine_.effort == Effort::full ? kernel_to_share(shape) : std::nullopt;
    if (shared && !takes_operands(*shared, map)) shared.reset();
    fusion_.inlined[current_] = shared.has_value();
    const Site site = shared ? *shared : open_kernel(shape);
    compute_at(site, map, results);
    fusion_.kernels.at(site.kernel).results = stage_at(site).results;
    latest_of_shape_[shape] = site;
  }

  // A later kernel of the same shape can store this array too, if nothing else reads it in the meantime.
  std::optional<Site> kernel_to_share(const ir::Shape& shape) {
    const auto latest = latest_of_shape_.find(shape);
    if (latest == latest_of_shape_.end()) return std::nullopt;
    const Site site = uses().empty() ? latest->second : uses().front().site;
    const auto in_place = [&, identity = program_.identity(shape)](const Use& use) {
      return use.site == site && graph_[use.load].operands == identity && !graph_[use.load].has_edges();
    };
    const bool shares = site.kernel < barrier_ && region_of_[site.kernel] == region_of_[current_] && site.stage == 0 &&
                        fusion_.kernels.at(site.kernel).collective.index() == 0 && stage_at(site).shape == shape &&
                        sizes_[site] + traits().size <= max_stage_size && std::ranges::all_of(uses(), in_place);
    return shares ? std::optional(site) : std::nullopt;
  }

  Site open_kernel(const ir::Shape& shape) {
    fusion_.kernels[current_].stages.push_back(whole_stage(graph_, shape));
    return {current_, 0};
  }

  void compute_at(Site site, const ir::Map& map, const std::vector<ArrayId>& results) {
    Stage& stage = stage_at(site);
    for (std::size_t k = 0; k < results.size(); ++k) {
      if (!is_read_[slot(results[k])]) continue;
      stage.results.push_back(results[k]);
      stage.values.push_back(map.values[k]);
    }
    sizes_[site] += traits().size;
    read_at(site, map.values);
  }

  // Records the values' loads as uses. On the host they run at `host_time`, by default the current definition.
  void read_at(Site site, const std::vector<Expr>& values, std::optional<std::size_t> host_time = {}) {
    for (const Expr load : ir::find_all(graph_, values, Op::load)) {
      const ArrayId array = graph_[load].array();
      is_read_[slot(array)] = true;
      operands_[site.kernel].insert(array);
      uses_[program_.definer[slot(array)]].push_back(
          {site, load, site == host ? host_time.value_or(current_) : site.kernel});
    }
  }

  // The place of the first definition that is nested in this one, or else its own.
  std::size_t start_of(std::size_t place) const {
    for (const ir::Region& region : ir::regions_of(program_.definitions[place].operation)) {
      if (!region.definitions.empty()) return start_of(region.definitions[0]);
    }
    return place;
  }

  void drop_from_operands() {
    for (const Use& use : uses()) operands_[use.site.kernel].erase(graph_[use.load].array());
  }

  void need_whole(ArrayId array) { needed_whole_[program_.definer[slot(array)]] = is_read_[slot(array)] = true; }
  Expr element_of(ArrayId array) { return program_.load(array, program_.identity(program_[array].shape)); }
  Stage& stage_at(Site site) { return fusion_.kernels.at(site.kernel).stages[site.stage]; }
  const Stage& stage_at(Site site) const { return fusion_.kernels.at(site.kernel).stages[site.stage]; }
  const std::vector<Use>& uses() const { return uses_[current_]; }
  const Traits& traits() const { return traits_[current_]; }

  ir::Program& program_;
  ir::Graph& graph_;
  const Machine& machine_;
  std::vector<Traits> traits_;
  std::vector<std::vector<Use>> uses_;
  std::vector<bool> needed_whole_;
  std::vector<bool> is_read_;
  std::vector<std::size_t> region_of_;  // By definition: a number for its region, or 0 at the top level.
  std::map<ArrayId, std::set<std::size_t>> overwrites_;
  std::map<Site, std::int64_t> sizes_;
  std::map<std::size_t, std::set<ArrayId>> operands_;  // By kernel: what it reads that is stored, or has no place yet.
  std::map<ir::Shape, Site> latest_of_shape_;
  Fusion fusion_;
  std::size_t current_ = 0;
  std::size_t barrier_ = host.kernel;  // The next loop, branch or update, which no store may be moved past.
};

}  // namespace

Fusion fuse(ir::Program& program, const Machine& machine) { return Fuser(program, machine).run(); }

}  // namespace weft::compiler
