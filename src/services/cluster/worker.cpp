#include "services/cluster/worker.hpp"

#include "api/handles.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "programs/catalog.hpp"
#include "runtime/ranges/rowwise.hpp"
#include "services/cluster/controller.hpp"
#include "services/cluster/row_exchange.hpp"
#include "weft/weft.hpp"

namespace weft::cluster {
namespace {

// Measured in additions. This many take a few milliseconds.
constexpr double least_cost_to_warn_of = 1e8;

Device device_for(const Module& module) {
  const DeviceOptions options{.threads = static_cast<int>(module.attribute("threads", 0))};
  const std::string name = module.attribute("pe").value_or("");
  if (name != "gpu") return Device(name == "fpga" ? "fpga-sim" : name, options);
  try {
    return Device("cuda", options);
  } catch (const RunError&) {
    return Device("opencl", options);
  }
}

// The worker's loop when there is no control module: the controller sends it programs, and ranges of them to run.
void serve_tasks(modules::Link& link, const Device& device) {
  Controller controller({{device}});
  link.send({{modules::ready}});
  for (modules::Letter letter; (letter = link.receive()).message.type == modules::task;) {
    auto order = unpack<Order>(std::exchange(letter, {}).packet());
    auto* const run = std::get_if<Run>(&order);
    link.send(modules::Letter::of(modules::answer,
                                  run != nullptr
                                      ? pack_outcome([&] { return controller.run(run->program, std::move(run->task)); })
                                      : pack_outcome([&] { return controller.load(std::get<Load>(order)); })));
  }
}

// The worker under a control module: it computes the requested rows of the outputs from the whole inputs.
class RowsOfProgram {
 public:
  RowsOfProgram(Module& module, const std::string& program, const Device& device) : program_(program) {
    const std::vector<std::string> settings = words_in(module.attribute("set").value_or(""));
    const catalog::Entry entry = programs::open_program(program, settings);
    std::vector<catalog::InputType> given;
    for (const catalog::Port& port : entry.inputs) {
      const std::string name = array_for(module, port);
      const Buffer array = module.array(name);
      given.push_back({array.dtype(), array.extents(), fmt::format("the shared array '{}'", name)});
      arguments_.emplace_back(port.name, array);
    }
    for (const catalog::Port& port : entry.outputs) {
      outputs_.emplace_back(port.name, module.array(array_for(module, port)));
      if (outputs_.back().second.rank() == 0) refuse("the shared array of the output '{}' has no rows", port.name);
    }
    const catalog::Instance instance = catalog::instantiate(entry, given, {entry.parameters, settings});
    std::ranges::copy(instance.parameters, std::back_inserter(arguments_));
    job_.emplace(instance.program, JobOptions{.devices = {device}, .policy = balance::by_shares()});
    rowwise_ = runtime::find_rowwise(api::Handles::of(*job_).prepared().plan);
  }

  // The last range is open-ended, so that kernels longer than the outputs, such as range checks, still run in full.
  void compute(Rows wanted) {
    const runtime::Range rows{wanted.ofst, wanted.ofst + wanted.size};
    runtime::RowSubset row_subset{rows, rowwise_};
    if (rows.end == outputs_[0].second.extents()[0]) row_subset.rows.end = std::numeric_limits<std::int64_t>::max();
    runtime::RunState state{.row_subset = &row_subset};
    const Results results = runtime::run(api::Handles::of(*job_), arguments_, {}, {}, state);
    for (std::size_t k = 0; const auto& [port, array] : outputs_) {
      const Buffer& whole = results.outputs[k++].second;
      if (whole.dtype() != array.dtype() || whole.extents() != array.extents()) {
        refuse("the output '{}' is {}{}, but its shared array is {}{}", port, name_of(whole.dtype()),
               format_extents(whole.extents()), name_of(array.dtype()), format_extents(array.extents()));
      }
      const Buffer part = rows_of(whole, port, rows);
      std::copy_n(part.data(), part.byte_size(), rows_of(array, port, rows).mutable_data());
    }
    std::ranges::for_each(results.warnings, print_warning);
    if (row_subset.cost_of_rest > least_cost_to_warn_of && !std::exchange(has_warned_, true))
      print_warning(fmt::format("{} cannot be cut into rows throughout, so it repeats work for each range", program_));
  }

 private:
  static std::string array_for(const Module& module, const catalog::Port& port) {
    for (const std::string& word : words_in(module.attribute("ports").value_or(""))) {
      const std::string name = word.substr(0, word.find('='));
      if (name != word && (name == port.name || name == port.alias)) return word.substr(name.size() + 1);
    }
    return port.alias.empty() ? port.name : port.alias;
  }

  std::string program_;
  std::vector<Argument> arguments_;
  std::vector<std::pair<std::string, Buffer>> outputs_;
  std::optional<Job> job_;
  std::set<std::size_t> rowwise_;
  bool has_warned_ = false;
};

}  // namespace

void run_worker(const std::string& program) {
  modules::Link link = modules::Link::open();
  try {
    Module module;
    const Device device = device_for(module);
    if (module.attribute("serves") == "tasks") return serve_tasks(link, device);
    RowsOfProgram rows(module, program, device);
    module.serve(std::bind_front(&RowsOfProgram::compute, &rows));
  } catch (const std::exception& error) {
    link.report(error);
  }
}

}  // namespace weft::cluster
