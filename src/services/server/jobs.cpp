#include "services/server/jobs.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "formats/formats.hpp"
#include "programs/catalog.hpp"
#include "services/server/errors.hpp"

namespace weft::server {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_files = 256;
constexpr std::size_t max_title = 255;
constexpr std::size_t id_length = 32;
constexpr int max_priority = 100;

std::int64_t whole_in(const Json& request, const char* key, std::int64_t least, std::int64_t most) {
  const Json value = request.value(key, Json(0));
  if (!value.is_number_integer() || value.get<double>() < static_cast<double>(least) ||
      value.get<double>() > static_cast<double>(most))
    refuse("'{}' must be a whole number from {} to {}", key, least, most);
  return value;
}

Json list_in(const Json& request, const char* key) {
  Json list = request.value(key, Json::array());
  if (!list.is_array() || list.size() > max_files) refuse("'{}' must be a list of at most {}", key, max_files);
  return list;
}

}  // namespace

// A port's name must not be able to pass for a path or an option.
std::string word_for(const Json& file, const std::string& name) {
  const std::string port = file.value("port", "");
  if (port.find_first_of(std::string_view("/=\0", 3)) != std::string::npos || port.starts_with('-'))
    refuse("'{}' is not the name of a port", port);
  return port.empty() ? name : port + "=" + name;
}

ProgramText ProgramText::of(const Json& program, Store& store) {
  if (program.is_object()) return {Store::id_of(program), client::to_text(program)};
  if (!program.is_string()) refuse("'program' must be a standard program's name, a stored one's id, or a graph");
  const std::string name = program;
  return {name, name.size() == id_length ? store.program(name) : programs::find_entry(name).name};
}

std::vector<std::string> settings_in(const Json& request) {
  const Json all = request.value("set", Json::object());
  if (!all.is_object()) refuse("'set' must be an object of names and values");
  std::vector<std::string> settings;
  for (const auto& [name, value] : all.items()) {
    const std::string text = value.is_string() ? value.get<std::string>() : client::to_text(value);
    settings.push_back(name + "=" + (value.is_array() ? text.substr(1, text.size() - 2) : text));
  }
  return settings;
}

Json lay_out_job(const Json& request, const ProgramText& program, Store& store, const fs::path& folder) {
  const std::vector<std::string> keys{"balance", "chunk",  "columns", "device",   "inputs",
                                      "layouts", "memory", "outputs", "priority", "program",
                                      "repeat",  "set",    "spectra", "threads",  "title"};
  for (const auto& [key, value] : request.items()) {
    if (std::ranges::count(keys, key) == 0) refuse("{}", unknown_name("key", key, keys));
  }
  Json plan{{"program", program.id},
            {"target", program.is_graph() ? "graph.json" : program.text},
            {"settings", settings_in(request)},
            {"device", request.value("device", "")},
            {"balance", request.value("balance", "")},
            {"priority", whole_in(request, "priority", -max_priority, max_priority)},
            {"threads", whole_in(request, "threads", 0, 1'000'000)},
            {"repeat", whole_in(request, "repeat", 0, 1'000'000)},
            {"chunk", whole_in(request, "chunk", 0, std::int64_t{1} << 60)},
            {"memory", whole_in(request, "memory", 0, std::int64_t{1} << 60)},
            {"layouts", list_in(request, "layouts").get<std::vector<std::string>>()},
            {"columns", list_in(request, "columns").get<std::vector<std::string>>()},
            {"spectra", list_in(request, "spectra").get<std::vector<std::string>>()},
            {"title", request.value("title", program.is_graph() ? "a graph" : program.id).substr(0, max_title)},
            {"nodes", program.nodes},
            {"inputs", Json::array()},
            {"names", Json::object()}};
  const std::vector<std::string> policies{"guided", "static", "throughput"};
  if (const std::string policy = plan["balance"]; !policy.empty() && std::ranges::count(policies, policy) == 0)
    refuse("{}", unknown_name("balance", policy, policies));
  for (const Json& output : list_in(request, "outputs")) {
    const std::string name = fmt::format("output-{:03}{}", plan["outputs"].size(), extension_of(output.at("name")));
    plan["outputs"].push_back(word_for(output, name));
    plan["results"].push_back(name);
    plan["names"][name] = output.at("name");
  }
  if (!plan.contains("outputs")) refuse(R"(a job needs 'outputs', such as [{{"name": "result.npy"}}])");

  fs::create_directory(folder);
  std::map<std::string, std::string> links;  // A file that is given twice stays one, as both halves of a spectrum must.
  for (const Json& input : list_in(request, "inputs")) {
    const Json file = store.file(input.at("file"));
    const auto [link, is_new] =
        links.emplace(file["id"], fmt::format("input-{:03}{}", links.size(), extension_of(file["name"])));
    const std::string& name = link->second;
    if (is_new) fs::create_hard_link(store.path_of(file), folder / name);
    const std::string dataset = input.value("dataset", "");
    if (!dataset.empty() &&
        (!formats::is_hdf5(name) || !dataset.starts_with('/') || dataset.find('\0') != dataset.npos))
      refuse("'dataset' must be a path from '/' within an HDF5 file");
    plan["inputs"].push_back(word_for(input, dataset.empty() ? name : fmt::format("{}:{}", name, dataset)));
    plan["names"][name] = file["name"];
  }
  if (program.is_graph()) {
    AtomicFile graph(folder / "graph.json");
    graph.write(program.text);
    graph.commit();
  }
  sync(folder);
  sync(folder.parent_path());
  return plan;
}

driver::Request request_of(const Json& plan) {
  return {.program = plan.at("target"),
          .inputs = plan.at("inputs"),
          .outputs = plan.at("outputs"),
          .settings = plan.at("settings"),
          .layouts = plan.at("layouts"),
          .columns = plan.at("columns"),
          .spectra = plan.value("spectra", Json::array()),
          .device = plan.at("device"),
          .threads = plan.at("threads"),
          .repeat = plan.at("repeat"),
          .chunk = plan.at("chunk"),
          .memory = plan.at("memory"),
          .balance = plan.at("balance"),
          .report = "report.json",
          .names = plan.at("names")};
}

std::vector<std::string> command_line_of(const Json& plan) {
  std::vector<std::string> words{plan.at("target"), "--report=report.json"};
  for (const std::string input : plan.at("inputs")) words.push_back(input);
  for (const auto& [option, key] : {std::pair{"output", "outputs"},
                                    {"set", "settings"},
                                    {"layout", "layouts"},
                                    {"columns", "columns"},
                                    {"spectrum", "spectra"}}) {
    for (const std::string value : plan.value(key, Json::array()))
      words.push_back(fmt::format("--{}={}", option, value));
  }
  for (const char* option : {"device", "balance", "threads", "repeat", "chunk", "memory"}) {
    const Json& value = plan.at(option);
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if (!text.empty() && value != 0) words.push_back(fmt::format("--{}={}", option, text));
  }
  return words;
}

std::string in_clients_names(std::string text, const Json& names) {
  for (const auto& [own, given] : names.items()) {
    const std::string name = given;
    for (std::size_t at = text.find(own); at != std::string::npos; at = text.find(own, at + name.size()))
      text.replace(at, own.size(), name);
  }
  return text;
}

}  // namespace weft::server
