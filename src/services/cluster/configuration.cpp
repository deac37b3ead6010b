#include "services/cluster/configuration.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <iterator>
#include <pugixml.hpp>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "formats/text_file.hpp"
#include "programs/catalog.hpp"

namespace weft::cluster {
namespace {

namespace fs = std::filesystem;
using runtime::Range;
using Kind = WorkerEntry::Kind;

constexpr std::size_t max_file_bytes = 16 << 20;
constexpr std::size_t max_workers = 32;  // In a group.
constexpr std::int64_t max_number = std::int64_t{1} << 60;
constexpr std::int64_t format_version = 1;
constexpr std::string_view own_control = "weft";

template <class T>
std::optional<T> number_in(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

class Parser {
 public:
  Parser(const std::string& text, const fs::path& path) : path_(path) {
    for (std::size_t at = text.find('\n'); at != std::string::npos; at = text.find('\n', at + 1))
      line_ends_.push_back(at);
    const pugi::xml_parse_result parsed = document_.load_buffer(
        text.data(), text.size(), pugi::parse_default | pugi::parse_wnorm_attribute, pugi::encoding_utf8);
    if (!parsed) complain(line_at(parsed.offset), "this is not XML: {}", parsed.description());
  }

  Configuration run() {
    const pugi::xml_node application = document_.document_element();
    if (std::string_view(application.name()) != "application")
      complain(line_of(application), "the outermost element must be <application>, not <{}>", application.name());
    if (!application.attribute("weft").empty() && whole(application, "weft") != format_version) {
      complain(line_of(application), "the application has format version {}, and this Weft reads version {}",
               whole(application, "weft"), format_version);
    }
    for (const pugi::xml_node other : document_.children()) {
      if (other != application) complain(line_of(other), "<{}> stands outside the <application>", other.name());
    }
    expect_form(application, {"module", "group"});
    for (const pugi::xml_node module : application.children("module")) add_module(module);
    for (const pugi::xml_node group : application.children("group")) {
      if (!groups_.emplace(whole(group, "id"), group).second)
        complain(line_of(group), "there are two groups with the id {}", whole(group, "id"));
    }
    if (groups_.empty()) complain(line_of(application), "the application has no <group>");

    Configuration configuration;
    for (const auto& [id, group] : groups_) configuration.groups.push_back(read_group(id, group));
    expect_tiling(configuration.groups, 0, std::nullopt, "group");
    expect_no_cycle(configuration.groups);
    if (std::ranges::none_of(configuration.groups, &GroupEntry::computes))
      complain(line_of(application), "the application has no compute worker");
    configuration.program = sole_program(configuration.groups);
    return configuration;
  }

 private:
  int line_at(std::ptrdiff_t offset) const {
    return static_cast<int>(std::ranges::lower_bound(line_ends_, offset) - line_ends_.begin()) + 1;
  }
  int line_of(pugi::xml_node node) const { return line_at(node.offset_debug()); }

  template <class... Args>
  [[noreturn]] void complain(int line, fmt::format_string<Args...> message, Args&&... args) const {
    refuse("{}:{}: {}", path_.string(), line, fmt::format(message, std::forward<Args>(args)...));
  }

  // Refuses unknown child elements, and duplicate attributes, which pugixml accepts.
  void expect_form(pugi::xml_node node, const std::vector<std::string>& children = {}) const {
    std::set<std::string_view> seen;
    for (const pugi::xml_attribute attribute : node.attributes()) {
      if (!seen.insert(attribute.name()).second)
        complain(line_of(node), "the attribute '{}' is given twice", attribute.name());
    }
    for (const pugi::xml_node child : node.children()) {
      if (child.type() != pugi::node_element) continue;
      if (children.empty()) complain(line_of(child), "<{}> cannot stand inside <{}>", child.name(), node.name());
      if (std::ranges::count(children, child.name()) == 0)
        complain(line_of(child), "{}", unknown_name("element", child.name(), children));
    }
  }

  std::string word(pugi::xml_node node, const char* name) const {
    if (*node.attribute(name).value() == '\0')
      complain(line_of(node), "<{}> needs the attribute '{}'", node.name(), name);
    return node.attribute(name).value();
  }

  std::int64_t whole(pugi::xml_node node, const char* name) const {
    const std::optional<std::int64_t> number = number_in<std::int64_t>(word(node, name));
    if (!number || *number < 0 || *number > max_number)
      complain(line_of(node), "'{}' must be a whole number from 0 to 2^60, not '{}'", name, word(node, name));
    return *number;
  }

  Range share_of(pugi::xml_node node) const {
    const std::int64_t size = node.attribute("size").empty() ? 0 : whole(node, "size");
    const std::int64_t offset = node.attribute("ofst").empty() && size == 0 ? 0 : whole(node, "ofst");
    return {offset, offset + size};
  }

  // Existing entries of `attributes` win, so a worker's override those that it inherits.
  void add_attributes(pugi::xml_node node, Attributes& attributes) const {
    for (const pugi::xml_attribute attribute : node.attributes()) {
      const std::string name = attribute.name();
      if (name.starts_with("weft-"))
        complain(line_of(node), "'{}' is not yours to use: names with 'weft-' are kept for later versions", name);
      if (name != "weft" && name != "id" && name != "name" && name != "type" && name != "module" && name != "ofst" &&
          name != "size")
        attributes.emplace(name, attribute.value());
      if ((name == "stall" || name == "timeout") && !(number_in<double>(attribute.value()).value_or(0) > 0))
        complain(line_of(node), "'{}' must be a number of seconds above 0, not '{}'", name, attribute.value());
      if (name == "threads" && number_in<int>(attribute.value()).value_or(0) < 1)
        complain(line_of(node), "'threads' must be a whole number above 0, not '{}'", attribute.value());
    }
  }

  void add_module(pugi::xml_node module) {
    expect_form(module);
    if (!modules_.emplace(whole(module, "id"), module).second)
      complain(line_of(module), "there are two modules with the id {}", whole(module, "id"));
    const std::vector<std::string> types{"compute", "control", "io"};
    if (std::ranges::count(types, word(module, "type")) == 0)
      complain(line_of(module), "{}", unknown_name("type", word(module, "type"), types));
  }

  // Called only for modules that a worker uses, so the file of an unused one need not exist.
  std::pair<Kind, std::string> find_target(pugi::xml_node module) const {
    const std::string name = word(module, "name");
    const bool computes = word(module, "type") == "compute";
    if (computes && std::ranges::count(programs::entries(), name, &catalog::Entry::name) > 0)
      return {Kind::program, name};
    const fs::path file = (fs::absolute(path_).parent_path() / name).lexically_normal();
    const bool is_graph = computes && (file.extension() == ".json" || file.extension() == ".skm");
    if (std::error_code error; !fs::is_regular_file(file, error) || access(file.c_str(), is_graph ? R_OK : X_OK) != 0) {
      complain(line_of(module), "unknown module '{}': it is not {}an executable file, counted from this file's folder",
               name, computes ? "a standard program, a graph or " : "");
    }
    return {is_graph ? Kind::program : computes ? Kind::executable : Kind::control, file.string()};
  }

  std::optional<WorkerEntry> read_worker(pugi::xml_node worker) {
    expect_form(worker);
    const std::int64_t id = whole(worker, "module");
    if (!modules_.contains(id)) complain(line_of(worker), "unknown module {}: no <module> has that id", id);
    const pugi::xml_node module = modules_.at(id);
    const bool computes = word(module, "type") == "compute";
    if (!computes && share_of(worker).length() > 0)
      complain(line_of(worker), "a control worker computes nothing, so its size must be 0");
    if (!computes && word(module, "name") == own_control) return std::nullopt;
    if (!targets_.contains(id)) targets_[id] = find_target(module);
    WorkerEntry entry{targets_[id].first, word(module, "name"), targets_[id].second, share_of(worker), {},
                      line_of(worker)};
    for (const pugi::xml_node node : {worker, worker.parent(), module, module.parent()})
      add_attributes(node, entry.attributes);
    return entry;
  }

  GroupEntry read_group(std::int64_t id, pugi::xml_node node) {
    expect_form(node, {"worker", "output"});
    GroupEntry group{id, share_of(node), {}, {}, line_of(node)};
    for (const pugi::xml_node worker : node.children("worker")) {
      if (group.workers.size() == max_workers) complain(line_of(worker), "a group has at most {} workers", max_workers);
      if (std::optional<WorkerEntry> entry = read_worker(worker)) group.workers.push_back(std::move(*entry));
    }
    for (const pugi::xml_node output : node.children("output")) {
      expect_form(output);
      const auto target = groups_.find(whole(output, "id"));
      if (group.output) complain(line_of(output), "a group has at most one <output>");
      if (target == groups_.end()) complain(line_of(output), "no <group> has the id {}", whole(output, "id"));
      if (target->first != id) group.output = std::distance(groups_.begin(), target);
    }
    if (group.share.length() > 0 && !group.computes())
      complain(group.line, "this group has a share, but no compute worker");
    if (group.is_static()) expect_tiling(group.workers, group.share.begin, group.share.end, "worker");
    return group;
  }

  template <class Entry>
  void expect_tiling(const std::vector<Entry>& entries, std::int64_t begin, std::optional<std::int64_t> end,
                     std::string_view kind) const {
    std::multimap<std::int64_t, const Entry*> in_order;
    for (const Entry& entry : entries) {
      if (entry.share.length() > 0) in_order.emplace(entry.share.begin, &entry);
    }
    const Entry* last = nullptr;
    for (const auto& [start, entry] : in_order) {
      if (end && (start < begin || entry->share.end > *end))
        complain(entry->line, "this worker's items {} to {} are not all its group's", start, entry->share.end - 1);
      const std::int64_t next = last != nullptr ? last->share.end : begin;
      if (start > next) complain(entry->line, "there is a gap: no {} has the items {} to {}", kind, next, start - 1);
      if (start < next)
        complain(entry->line, "this {} overlaps the one on line {}, from item {}", kind, last->line, start);
      last = entry;
    }
    if (last != nullptr && end && last->share.end < *end)
      complain(last->line, "there is a gap: no {} has the items {} to {}", kind, last->share.end, *end - 1);
  }

  void expect_no_cycle(const std::vector<GroupEntry>& groups) const {
    for (const GroupEntry& group : groups) {
      std::size_t steps = 0;
      for (const GroupEntry* at = &group; at->output; at = &groups[*at->output]) {
        if (++steps > groups.size()) complain(group.line, "the outputs from this group go round in a circle");
      }
    }
  }

  std::optional<WorkerEntry> sole_program(const std::vector<GroupEntry>& groups) const {
    const auto controls = [](const GroupEntry& group) {
      return std::ranges::count(group.workers, Kind::control, &WorkerEntry::kind);
    };
    const bool has_control = std::ranges::any_of(groups, controls);
    std::optional<WorkerEntry> first;
    for (const GroupEntry& group : groups) {
      if (has_control && controls(group) != 1)
        complain(group.line, "each group needs one control worker, and this has {}", controls(group));
      for (const WorkerEntry& worker : group.workers) {
        if (has_control) break;
        if (!first) first = worker;
        if (worker.kind != Kind::program || worker.target != first->target ||
            worker.words("set") != first->words("set")) {
          complain(worker.line,
                   "with no control module (type=\"io\") of your own, all workers must run one Weft program with the "
                   "same settings");
        }
      }
    }
    return first;
  }

  const fs::path& path_;
  std::vector<std::ptrdiff_t> line_ends_;
  pugi::xml_document document_;
  std::map<std::int64_t, pugi::xml_node> modules_;
  std::map<std::int64_t, std::pair<Kind, std::string>> targets_;
  std::map<std::int64_t, pugi::xml_node> groups_;
};

std::string read_text(const fs::path& path) { return formats::read_text_file(path, "configuration", max_file_bytes); }

// The parts of a configuration that an edit may not change during a run.
auto fixed_parts_of(const Configuration& configuration) {
  std::vector<std::tuple<std::int64_t, std::string, Attributes>> groups;
  for (const GroupEntry& group : configuration.groups) {
    const auto control = std::ranges::find(group.workers, Kind::control, &WorkerEntry::kind);
    groups.emplace_back(group.id, control != group.workers.end() ? control->target : "",
                        control != group.workers.end() ? control->attributes : Attributes());
  }
  const std::optional<WorkerEntry>& program = configuration.program;
  return std::tuple(groups, program ? program->target : "",
                    program ? program->words("set") : std::vector<std::string>());
}

}  // namespace

std::vector<std::string> WorkerEntry::words(const std::string& attribute) const {
  return words_in(attributes.contains(attribute) ? attributes.at(attribute) : "");
}

double WorkerEntry::number(const std::string& attribute, double otherwise) const {
  return attributes.contains(attribute) ? number_in<double>(attributes.at(attribute)).value_or(otherwise) : otherwise;
}

bool GroupEntry::computes() const {
  return std::ranges::any_of(workers, [](const WorkerEntry& worker) { return worker.kind != Kind::control; });
}

bool GroupEntry::is_static() const {
  return std::ranges::any_of(workers, [](const WorkerEntry& worker) { return worker.share.length() > 0; });
}

std::int64_t Configuration::total() const {
  std::int64_t items = 0;
  for (const GroupEntry& group : groups) items += group.share.length();
  return items;
}

Configuration parse_configuration(const std::string& text, const fs::path& path) { return Parser(text, path).run(); }

ConfigurationFile::ConfigurationFile(fs::path path)
    : path_(std::move(path)), text_(read_text(path_)), last_seen_(text_), current_(parse_configuration(text_, path_)) {}

bool ConfigurationFile::reload() {
  std::string text;
  try {
    text = read_text(path_);
  } catch (const InputError&) {
    return false;  // An editor may be putting a new file in its place.
  }
  if (text.empty() || std::exchange(last_seen_, text) == text) return false;
  try {
    Configuration edited = parse_configuration(text, path_);
    if (fixed_parts_of(edited) != fixed_parts_of(current_))
      refuse("{}: the groups, their control workers and the program cannot change during a run", path_.string());
    if (!edited.program && edited.total() > 0 && current_.total() > 0 && edited.total() != current_.total())
      refuse("{}: the groups' sizes must still add up to {}", path_.string(), current_.total());
    current_ = std::move(edited);
    text_ = std::move(text);
    return true;
  } catch (const InputError& error) {
    print_warning(fmt::format("an edit is passed over: {}", error.what()));
    return false;
  }
}

}  // namespace weft::cluster
