#include "cluster/worker.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cluster/controller.hpp"
#include "cluster/trader.hpp"
#include "graph/entry.hpp"
#include "weft/weft.hpp"

namespace weft::cluster {
namespace {

Device device_for(const Module& module) {
  const DeviceOptions options{.threads = static_cast<int>(module.attribute("threads", 0))};
  const std::string name = module.attribute("pe").value_or("cpu");
  if (name != "gpu") return Device(name == "fpga" ? "fpga-sim" : name, options);
  try {
    return Device("cuda", options);
  } catch (const RunError&) {
    return Device("opencl", options);
  }
}

// In a run of one program, it is sent the ranges of each kernel.
void serve_tasks(modules::Link& link, const Device& device) {
  const std::string what = "the shared memory";
  Controller controller({{device}});
  link.out.send({modules::ready});
  while (link.in.receive().type == modules::task) {
    std::uint64_t start = 0;
    auto order = unpack<Order>(read_packet(link.own_memory.get(), start, what).value());
    auto* const run = std::get_if<Run>(&order);
    write_packet(link.own_memory.get(), 0,
                 run != nullptr ? pack_outcome([&] { return controller.run(run->program, std::move(run->task)); })
                                : pack_outcome([&] { return controller.load(std::get<Load>(order)); }),
                 what);
    link.out.send({modules::answer});
  }
}

// Under a control module, it gives rows of the outputs from the whole inputs. The compiler leaves out what other rows
// alone need, as far as it can fuse.
class RowsOfProgram {
 public:
  RowsOfProgram(Module& module, const std::string& program, const Device& device) {
    const std::vector<std::string> settings = words_in(module.attribute("set").value_or(""));
    catalog::Entry entry = graph::open_program(program, settings);
    std::vector<catalog::Given> given;
    for (const catalog::Port& port : entry.inputs) {
      const std::string name = array_for(module, port);
      const Buffer array = module.array(name);
      given.push_back({array.dtype(), array.extents(), fmt::format("the shared array '{}'", name)});
      arguments_.emplace_back(port.name, array);
    }
    for (const catalog::Port& port : entry.outputs)
      outputs_.emplace_back(port.name, module.array(array_for(module, port)));
    entry.build = [this, whole = entry.build](std::span<const Array> inputs, const catalog::Context& context) {
      return cut(whole(inputs, context));
    };
    const catalog::Instance instance = catalog::instantiate(entry, given, {entry.parameters, settings});
    std::ranges::copy(instance.parameters, std::back_inserter(arguments_));
    executable_ = compile(instance.program, device);
  }

  void operator()(Rows rows) const {
    std::vector<Argument> arguments = arguments_;
    arguments.emplace_back("first row", rows.ofst);
    arguments.emplace_back("end row", rows.ofst + rows.size);
    for (const auto& [port, array] : outputs_)
      arguments.emplace_back(port, rows_of(array, port, {rows.ofst, rows.ofst + rows.size}));
    std::ranges::for_each(executable_->run(arguments).warnings, print_warning);
  }

 private:
  static std::string array_for(const Module& module, const catalog::Port& port) {
    for (const std::string& word : words_in(module.attribute("ports").value_or(""))) {
      const std::string name = word.substr(0, word.find('='));
      if (name != word && (name == port.name || name == port.alias)) return word.substr(name.size() + 1);
    }
    return port.alias.empty() ? port.name : port.alias;
  }

  std::vector<Array> cut(const std::vector<Array>& results) const {
    const Extent first(parameter("first row", std::int64_t{0}));
    const Extent end(parameter("end row", std::int64_t{0}));
    std::vector<Array> parts;
    for (const auto& [port, array] : outputs_) {
      const Array& whole = results[parts.size()];
      if (whole.rank() == 0 || array.rank() == 0) refuse("the output '{}' has no rows", port);
      parts.push_back(
          require(slice(whole, 0, first, end), Array(whole.extent(0)) == array.extents()[0],
                  fmt::format("the output '{}' has {{}} rows, but its shared array has {}", port, array.extents()[0]),
                  {whole.extent(0)}));
    }
    return parts;
  }

  std::vector<Argument> arguments_;
  std::vector<std::pair<std::string, Buffer>> outputs_;
  std::optional<Executable> executable_;
};

}  // namespace

void run_worker(const std::string& program) {
  modules::Link link = modules::Link::open();
  try {
    Module module;
    const Device device = device_for(module);
    if (module.attribute("serves") == "tasks") return serve_tasks(link, device);
    const RowsOfProgram compute(module, program, device);
    module.serve(std::cref(compute));
  } catch (const std::exception& error) {
    link.report(error);
  }
}

}  // namespace weft::cluster
