#include "services/cluster/skeleton.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <regex>

#include "base/dtype.hpp"
#include "base/errors.hpp"
#include "base/library.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "frontends/opencl_c/kernel.hpp"

namespace weft::cluster {
namespace {

constexpr std::int64_t items_per_worker = 1000;

constexpr const char* control_source = R"(// The control module. One runs in each group.
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <weft/module.hpp>

int main() try {
  weft::Module module;
  const bool is_first = module.whoami().group == 0;
  const auto items = static_cast<std::int64_t>(module.attribute("items", 0));
@create@
  // Read your data here.
  for (std::int64_t i = 0; i < items && is_first; ++i) {
@fill@  }
@broadcast@
@rounds@
  // Write your results here.
  if (!is_first) return 0;
  std::cout << std::setprecision(15);
@print@} catch (const std::exception& error) {
  std::cerr << "@name@: " << error.what() << '\n';
  return 1;
}
)";

constexpr const char* gather_rounds = R"(  // The <output> elements of @name@.xml bring all rows to the first group.
  module.round(items, {@written@});
)";

constexpr const char* all_to_all_rounds = R"(  for (int round = 0; round < module.attribute("rounds", 1); ++round) {
    module.round(items, {@written@});
@trade@    // Every group has all rows now, and makes the next round's inputs of them.
    for (std::int64_t i = 0; i < items; ++i) @next@;
  }
)";

constexpr const char* compute_source =
    R"(// The compute module for the processor. It may write only the rows that it is given.
#include <cstdint>
#include <iostream>
#include <weft/module.hpp>

int main() try {
  weft::Module module;
@attach@  module.serve([&](weft::Rows rows) {
    for (std::int64_t i = rows.ofst; i < rows.ofst + rows.size; ++i) {
@compute@    }
  });
} catch (const std::exception& error) {
  std::cerr << "@name@: " << error.what() << '\n';
  return 1;
}
)";

constexpr const char* graph_source = R"({"weft": 1,
 "kernels": {"compute": {
   "body": "int i = get_global_id(0);@body@",
   "io": {@points@}}},
 "nodes": [[0, {"kernel": "compute"}]],
 "arrows": []}
)";

constexpr const char* cmake_source = R"(cmake_minimum_required(VERSION 3.25)
project(@name@ LANGUAGES CXX)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Weft REQUIRED HINTS [==[@package@]==])

foreach(module @executables@)
  add_executable(${module} ${module}.cpp)
  target_link_libraries(${module} PRIVATE Weft::weft)
endforeach()
)";

constexpr const char* slurm_source = R"(#!/bin/sh
#SBATCH --job-name=@name@
#SBATCH --nodes=@groups@
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
srun --mpi=pmix --whole @quoted@ cluster @name@.xml "$@"
)";

constexpr const char* readme_source = R"(# @name@

A Weft cluster application. `@name@.xml` lists its modules and gives each worker its share.

```sh
cmake -B build && cmake --build build
mpirun -n @groups@ weft cluster @name@.xml    # or: sbatch job.sbatch
```

Each output is now the sum of the inputs, plus 1. Put your own work in the compute modules, and your data in `control.cpp`.
)";

struct Variable {
  std::string name;
  DType type;
  bool is_written;

  // The prefix keeps a user's name from clashing with a keyword.
  std::string in_code() const { return (is_written ? "out_" : "in_") + name; }
  std::string cxx_type() const {
    return is_float(type) ? opencl_c::type_name(type, 1) : fmt::format("std::{}_t", name_of(type));
  }
};

bool matches(const std::string& text, const char* pattern) {
  return text.size() <= 64 && std::regex_match(text, std::regex(pattern));
}

std::vector<Variable> parse_variables(const std::vector<std::string>& words) {
  std::vector<Variable> variables;
  for (const std::string& word : words) {
    const std::size_t first = word.find(':');
    const std::size_t last = word.rfind(':');
    const std::optional<DType> type = matches(word, R"([A-Za-z]\w*:(u?int|float)\d+:(in|out))")
                                          ? parse_dtype(word.substr(first + 1, last - first - 1))
                                          : std::nullopt;
    if (!type) refuse("--variable {}: write a name, a real type and in or out, as in x:float32:in", word);
    if (std::ranges::count(variables, word.substr(0, first), &Variable::name) > 0)
      refuse("there are two variables named '{}'", word.substr(0, first));
    variables.push_back({word.substr(0, first), *type, word.ends_with("out")});
  }
  if (std::ranges::all_of(variables, &Variable::is_written) || std::ranges::none_of(variables, &Variable::is_written))
    refuse("an application needs a variable that goes in and one that comes out");
  return variables;
}

class Skeleton {
 public:
  explicit Skeleton(const SkeletonOptions& options)
      : options_(options), variables_(parse_variables(options.variables)) {
    if (!matches(options.name, R"([A-Za-z][\w-]*)"))
      refuse("'{}' cannot name an application; use letters, digits, '-' and '_', and begin with a letter",
             options.name);
    for (const std::string& device : options.devices) {
      if (!matches(device, R"(cpu|gpu|fpga|fpga-sim|reference|(cuda|opencl)(:\d+)?)"))
        refuse("{}", unknown_name("device", device, std::vector<std::string>{"cpu", "cuda", "fpga", "gpu", "opencl"}));
    }
    words_["name"] = options.name;
    words_["groups"] = std::to_string(options.groups);
    words_["package"] = (module_folder().parent_path() / "cmake" / "Weft").lexically_normal().string();
    words_["quoted"] = shell_quoted(own_executable().string());
    words_["executables"] = has_cpu() ? "control compute" : "control";
    for (const Variable& variable : variables_) describe(variable);
    const Variable& from = *std::ranges::find_if(variables_, &Variable::is_written);
    const Variable& to = *std::ranges::find(variables_, false, &Variable::is_written);
    words_["next"] = fmt::format("{}[i] = static_cast<{}>({}[i])", to.in_code(), to.cxx_type(), from.in_code());
    words_["rounds"] = filled(options.scheme == "gather" ? gather_rounds : all_to_all_rounds);
  }

  std::vector<SourceFile> files() const {
    std::vector<SourceFile> all{{options_.name + ".xml", configuration()},
                                {"control.cpp", filled(control_source)},
                                {"CMakeLists.txt", filled(cmake_source)},
                                {"job.sbatch", filled(slurm_source)},
                                {"README.md", filled(readme_source)}};
    if (has_cpu()) all.push_back({"compute.cpp", filled(compute_source)});
    if (std::ranges::count(options_.devices, "cpu") < std::ssize(options_.devices))
      all.push_back({"compute.json", filled(graph_source)});
    return all;
  }

 private:
  bool has_cpu() const { return std::ranges::count(options_.devices, "cpu") > 0; }

  void add(const std::string& place, const std::string& text, std::string_view separator = "") {
    words_[place] += words_[place].empty() ? text : std::string(separator) + text;
  }

  void describe(const Variable& variable) {
    const std::string code = variable.in_code();
    const std::string type = variable.cxx_type();
    add("create",
        fmt::format("  const auto {} = module.create(\"{}\", weft::DType::{}, {{items}}).mutable_values<{}>();\n", code,
                    variable.name, name_of(variable.type), type));
    add("attach", fmt::format("  const auto {} = module.array(\"{}\").{}<{}>();\n", code, variable.name,
                              variable.is_written ? "mutable_values" : "values", type));
    add("points",
        fmt::format(R"("{}": {{"data": "{}", "type": "{}Point"}})", code, opencl_c::type_name(variable.type, 1),
                    variable.is_written ? "Output" : "Input"),
        ",\n          ");
    add("ports", code + "=" + variable.name, " ");
    if (!variable.is_written) {
      add("fill", fmt::format("    {}[i] = static_cast<{}>(i % 10);\n", code, type));
      return add("broadcast", fmt::format("  module.broadcast(\"{}\");\n", variable.name));
    }
    std::string sum;
    for (const Variable& input : variables_) sum += input.is_written ? "" : input.in_code() + "[i] + ";
    add("compute", fmt::format("      {}[i] = static_cast<{}>({}1);\n", code, type, sum));
    add("body", fmt::format(" {}[i] = {}1;", code, sum));
    add("written", fmt::format("\"{}\"", variable.name), ", ");
    add("trade", fmt::format("    module.all_to_all(\"{}\");\n", variable.name));
    add("print", fmt::format("  std::cout << \"{} sums to \" << std::accumulate({}.begin(), {}.end(), 0.0) << '\\n';\n",
                             variable.name, code, code));
  }

  std::string filled(std::string_view form) const {
    std::string text;
    for (std::size_t at = 0; at < form.size(); ++at) {
      const auto word = form[at] == '@' ? words_.find(std::string(form.substr(at + 1, form.find('@', at + 1) - at - 1)))
                                        : words_.end();
      text += word != words_.end() ? word->second : std::string(1, form[at]);
      if (word != words_.end()) at += word->first.size() + 1;
    }
    return text;
  }

  std::string configuration() const {
    const std::int64_t workers = std::ssize(options_.devices);
    const std::int64_t size = options_.schedule == "static" ? items_per_worker : 0;
    std::string text =
        fmt::format("<application weft=\"1\" name=\"{}\" items=\"{}\"{}>\n", options_.name,
                    options_.groups * workers * items_per_worker, options_.scheme == "gather" ? "" : " rounds=\"3\"");
    text += "  <module id=\"0\" name=\"build/control\" type=\"io\" pe=\"cpu\"/>\n";
    for (int id = 1; const std::string& device : options_.devices) {
      text += fmt::format("  <module id=\"{}\" name=\"{}\" type=\"compute\" pe=\"{}\"{}/>\n", id++,
                          device == "cpu" ? "build/compute" : "compute.json", device,
                          device == "cpu" ? "" : fmt::format(" ports=\"{}\"", words_.at("ports")));
    }
    for (int group = 0; group < options_.groups; ++group) {
      text +=
          fmt::format("  <group id=\"{}\" ofst=\"{}\" size=\"{}\">\n    <worker module=\"0\" ofst=\"0\" size=\"0\"/>\n",
                      group, group * workers * size, workers * size);
      for (std::int64_t k = 0; k < workers; ++k)
        text += fmt::format("    <worker module=\"{}\" ofst=\"{}\" size=\"{}\"/>\n", k + 1,
                            (group * workers + k) * size, size);
      text += group > 0 && options_.scheme == "gather" ? "    <output id=\"0\"/>\n  </group>\n" : "  </group>\n";
    }
    return text + "</application>\n";
  }

  const SkeletonOptions& options_;
  std::vector<Variable> variables_;
  std::map<std::string, std::string> words_;  // The text for each @placeholder@ in the templates.
};

}  // namespace

std::vector<SourceFile> skeleton_of(const SkeletonOptions& options) { return Skeleton(options).files(); }

}  // namespace weft::cluster
