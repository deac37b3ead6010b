// Making graphs, and running them on one array.
#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "programs/catalog.hpp"
#include "weft/weft.hpp"

namespace weft::testing {

using Json = nlohmann::json;
using ::testing::ElementsAre;

// 3 × x in node 0, and then the sum of each pair in node 1.
inline Json two_nodes() {
  return Json::parse(R"json({
    "kernels": {
      "scale": {"body": "int i = get_global_id(0); y[i] = k[0] * x[i];", "const": {"k": {"data": "float"}},
                "io": {"x": {"data": "float", "type": "InputPoint"}, "y": {"data": "float", "type": "OutputPoint"}}},
      "pairs": {"body": "int i = get_global_id(0); z[i] = p[i].x + p[i].y;",
                "io": {"p": {"data": "float2", "type": "InputPoint"}, "z": {"data": "float", "type": "OutputPoint"}}}},
    "nodes": [[0, {"kernel": "scale", "set": {"k": [3]}}], {"id": 1, "kernel": "pairs", "position": [40, 2]}],
    "arrows": [{"output": [0, "y"], "input": [1, "p"]}]})json");
}

inline Json changed(const std::string& path, const std::string& value) {
  Json document = two_nodes();
  document[Json::json_pointer(path)] = Json::parse(value);
  return document;
}

inline catalog::Entry open(const Json& document, const std::vector<std::string>& assignments = {}) {
  return programs::open_graph(graph::parse_graph(document.dump(), "g.json"), assignments);
}

struct Outcome {
  Buffer output;
  std::size_t kernels;
};

inline Outcome run_graph(const Json& document, const Buffer& x, const Device& device,
                         const std::vector<std::string>& assignments = {}) {
  const catalog::Entry entry = open(document, assignments);
  const std::vector<catalog::InputType> given{{x.dtype(), x.extents(), "x.npy"}};
  catalog::Instance instance = catalog::instantiate(entry, given, catalog::Settings(entry.parameters, assignments));
  instance.parameters.emplace_back(entry.inputs.at(0).name, x);
  const Executable executable = compile(instance.program, device);
  return {executable.run(instance.parameters).outputs.at(0).second, executable.kernels()};
}

inline Buffer floats(const std::vector<float>& numbers) { return Buffer::copy_of(numbers, {std::ssize(numbers)}); }

}  // namespace weft::testing
