#include "services/driver/arrays.hpp"

#include <algorithm>
#include <thread>

#include "api/handles.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"
#include "formats/in_parts.hpp"
#include "runtime/checkpoint/recorder.hpp"
#include "runtime/estimate.hpp"
#include "services/driver/interruption.hpp"
#include "services/driver/outputs.hpp"
#include "services/driver/snapshots.hpp"

namespace weft::driver {
namespace {

// Resumes with the saved program: a later Weft may build another from the same request, which the state would not fit.
void keep_or_recall(catalog::Instance& instance, const runtime::Checkpoint& checkpoint) {
  std::optional<Packet> kept = checkpoint.recall("program");
  if (!kept) checkpoint.keep("program", kept.emplace(pack(instance.program.save(), instance.parameters)));
  Unpacker unpacker(*kept);
  instance.program = Program::load(unpacker.next<std::string>());
  // A program saved by an earlier Weft may lack the extra outputs that the labels refer to.
  const std::size_t outputs = instance.program.outputs().size();
  for (catalog::OutputLabels& labels : instance.labels) {
    if (labels.listing && labels.listing->signal >= outputs) labels = {};
    if (labels.grid >= outputs) labels = {.has_lost_grid = true};
  }
  instance.parameters = unpacker.next<std::vector<Argument>>();
}

class ArrayRun {
 public:
  ArrayRun(Invocation& invocation, std::span<const PortFile> outputs, const OutputFiles& files)
      : invocation_(invocation),
        request_(invocation.request()),
        entry_(invocation.entry()),
        outputs_(outputs),
        files_(files) {}

  void operator()() {
    const bool asks_to_stream =
        request_.memory > 0 || ((request_.chunk > 0 || invocation_.is_remote()) && request_.repeat == 0);
    inputs_ = open_inputs(entry_, request_, asks_to_stream && request_.repeat == 0);
    if (has_plot()) std::ranges::for_each(inputs_, &Input::read_whole);
    Compiled compiled = invocation_.describe(types_of(inputs_));
    if (const runtime::Checkpoint* checkpoint = invocation_.checkpoint())
      keep_or_recall(compiled.instance, *checkpoint);
    for (const PortFile& output : outputs_) check_output(compiled.instance, output);
    const bool streams = compile(compiled) || asks_to_stream;
    if (!streams) std::ranges::for_each(inputs_, &Input::read_whole);

    const Results results = run(compiled, streams);
    std::ranges::for_each(results.warnings, print_warning);
    for (std::size_t k = 0; k < outputs_.size(); ++k) {
      const auto writer = writers_.find(k);
      writer != writers_.end()
          ? writer->second->finish()
          : write_output(files_[k], outputs_[k], {entry_, compiled.instance.labels, inputs_, results});
    }
  }

 private:
  bool has_plot() const { return std::ranges::any_of(outputs_, formats::is_plot, &PortFile::path); }
  bool is_watched() const { return ProgressBar::is_wanted(request_); }
  bool has_pipe() const {
    return std::ranges::any_of(inputs_, [](const Input& input) { return input.pipe != nullptr; });
  }

  bool has_axis() const {
    return std::ranges::any_of(inputs_, [](const Input& input) { return input.axis.has_value(); });
  }

  std::vector<Buffer> buffers() const {
    std::vector<Buffer> all;
    for (const Input& input : inputs_) all.push_back(input.elements);
    return all;
  }

  // Compiles, and returns whether to stream: the arrays do not fit in memory, or a pipe's length is unknown.
  bool compile(Compiled& compiled) {
    std::size_t held = 0;
    for (const Input& input : inputs_) held += input.source_of_parts || input.pipe ? 0 : input.elements.byte_size();
    std::vector<Argument> arguments = compiled.instance.parameters;
    for (std::size_t port = 0; port < inputs_.size(); ++port)
      arguments.emplace_back(entry_.inputs[port].name, inputs_[port].elements);
    if (has_pipe() || !invocation_.compile_for_shards(compiled, arguments)) {
      if (invocation_.asks_for_chunks() || has_pipe()) invocation_.compile_in_chunks(compiled, held);
      if (!compiled.job) invocation_.compile_whole(compiled);
    }
    if (has_pipe() && !request_.snapshots.empty())
      refuse("--snapshot needs inputs that have ended, and not a long pipe");
    if (has_pipe()) return true;

    const runtime::Estimate estimate = runtime::estimate(compiled.prepared(), arguments);
    for (std::size_t port = 0; port < entry_.outputs.size(); ++port) forecasts_[port] = {estimate.output_bytes[port]};
    for (std::size_t k = 0; k < outputs_.size(); ++k) {
      if (const auto port = outputs_[k].port; port && formats::can_write_rows(files_[k]))
        files_[k].expect_room(estimate.output_bytes[*port]);
    }
    const runtime::PlacementChoice choice = runtime::choose_placement(
        estimate, *api::Handles::of(invocation_.first_device()), held, request_.repeat == 0 && is_watched());
    // With no loop whose state could be kept, a checkpoint keeps ranges.
    if (compiled.executable && (choice.in_chunks || (invocation_.checkpoint() != nullptr && !estimate.has_loop)))
      invocation_.compile_in_chunks(compiled, held);
    return choice.streams;
  }

  // An output can be streamed only if all of its files can be written row by row, with no axis or plot.
  bool can_stream(std::size_t port) const {
    if (has_axis()) return false;
    for (std::size_t k = 0; k < outputs_.size(); ++k) {
      const bool takes_it = outputs_[k].port.value_or(port) == port || formats::is_plot(outputs_[k].path);
      if (takes_it && !(outputs_[k].port && formats::can_write_rows(files_[k]))) return false;
    }
    return true;
  }

  Sink sink_for(std::size_t port) {
    std::vector<formats::RowWriter*> own;
    for (std::size_t k = 0; k < outputs_.size(); ++k) {
      if (outputs_[k].port != port) continue;
      writers_[k] = formats::write_rows(files_[k], forecasts_[port]);
      own.push_back(writers_[k].get());
    }
    return [own](const Buffer& rows) {
      for (formats::RowWriter* const writer : own) writer->append(rows);
    };
  }

  // A journal of ranges must have their results, so remote workers cannot then write them.
  runtime::FileLocations places(const Compiled& compiled) {
    runtime::FileLocations places;
    if (!invocation_.is_remote()) return places;
    for (std::size_t port = 0; port < inputs_.size(); ++port) {
      if (inputs_[port].source_of_parts && inputs_[port].place)
        places.inputs[entry_.inputs[port].name] = *inputs_[port].place;
    }
    const bool keeps_ranges = compiled.job && invocation_.checkpoint() != nullptr;
    for (std::size_t k = 0; k < outputs_.size() && !keeps_ranges && request_.repeat == 0; ++k) {
      const std::optional<std::size_t> port = outputs_[k].port;
      if (!port || !can_stream(*port) || !formats::is_packed(files_[k]) || files_[k].is_direct() ||
          std::ranges::count(outputs_, port, &PortFile::port) > 1)
        continue;
      places.outputs[entry_.outputs[*port].name] = std::bind_front(reserve_in, std::ref(files_[k]));
    }
    return places;
  }

  // A snapshot comes before the checkpoint, so that a run that resumes has missed none.
  Results run(const Compiled& compiled, bool streams) {
    const compiler::Plan& plan = compiled.prepared().plan;
    std::optional<Snapshots> snapshots;
    std::optional<runtime::StateRecorder> recorder;
    ProgressBar bar(plan.kernels.size(), !has_pipe(), request_.on_progress);
    if (!request_.snapshots.empty())
      invocation_.hooks.push_back(&snapshots.emplace(request_, entry_, compiled.instance, plan.program));
    if (runtime::Checkpoint* const checkpoint = invocation_.checkpoint())
      invocation_.hooks.push_back(&recorder.emplace(*checkpoint));
    if (is_watched() && request_.repeat == 0) invocation_.hooks.push_back(&bar);
    invocation_.records_ranges = true;
    if (!compiled.job && !compiled.sharded) return invocation_.run(compiled, buffers());
    const Interruption interruption(invocation_.stop());
    if (is_watched()) invocation_.progress = &bar;
    return streams ? run_streamed(compiled) : invocation_.run(compiled, buffers());
  }

  Results run_streamed(const Compiled& compiled) {
    std::vector<Argument> arguments = compiled.instance.parameters;
    Streams ports;
    for (std::size_t port = 0; const Input& input : inputs_) {
      const std::string& name = entry_.inputs[port++].name;
      if (input.source_of_parts) ports.sources.emplace(name, *input.source_of_parts);
      if (!input.source_of_parts && !input.pipe) arguments.emplace_back(name, input.elements);
    }
    // Only a plot or an axis needs the signal that a listing refers to.
    for (const catalog::OutputLabels& labels : compiled.instance.labels) {
      if (labels.listing && !has_plot() && !has_axis())
        ports.sinks[compiled.instance.program.outputs().at(labels.listing->signal).name] = [](const Buffer&) {};
    }
    return invocation_.measure([&](bool is_last) {
      for (std::size_t port = 0; port < entry_.outputs.size(); ++port) {
        if (can_stream(port)) ports.sinks[entry_.outputs[port].name] = is_last ? sink_for(port) : [](const Buffer&) {};
      }
      return has_pipe() ? run_on_pipes(compiled.job.value(), arguments, ports)
                        : invocation_.run_streamed(compiled, arguments, ports, places(compiled));
    });
  }

  // Each pipe has a thread, since their writers may wait on each other.
  JobResults run_on_pipes(const Job& job, const std::vector<Argument>& arguments, const Streams& ports) {
    std::map<std::string, Extents> pushed;
    for (std::size_t port = 0; port < inputs_.size(); ++port) {
      const Extents& extents = inputs_[port].elements.extents();
      if (inputs_[port].pipe) pushed[entry_.inputs[port].name] = {extents.begin() + 1, extents.end()};
    }
    Stream stream(job, arguments, pushed, ports);
    std::stop_source stop = invocation_.stop();
    std::exception_ptr error;
    const auto feed = [&](const std::string& name, formats::Pipe& pipe) {
      try {
        while (const std::optional<Buffer> elements = pipe.next(stop.get_token())) stream.push(name, *elements);
      } catch (...) {
        if (stop.request_stop()) error = std::current_exception();
      }
    };
    {
      std::vector<std::jthread> feeders;
      for (std::size_t port = 0; port < inputs_.size(); ++port) {
        if (inputs_[port].pipe) feeders.emplace_back(feed, entry_.inputs[port].name, std::ref(*inputs_[port].pipe));
      }
    }
    if (error) std::rethrow_exception(error);
    return stream.finish();
  }

  Invocation& invocation_;
  const Request& request_;
  const catalog::Entry& entry_;
  std::span<const PortFile> outputs_;
  OutputFiles files_;
  std::vector<Input> inputs_;
  std::map<std::size_t, formats::Forecast> forecasts_;                  // By port.
  std::map<std::size_t, std::unique_ptr<formats::RowWriter>> writers_;  // By file.
};

}  // namespace

void run_on_arrays(Invocation& invocation, std::span<const PortFile> outputs, const OutputFiles& files) {
  const std::shared_ptr<void> detacher(nullptr, [&](void* /*nothing*/) {
    invocation.hooks.clear();
    invocation.progress = nullptr;
  });
  ArrayRun(invocation, outputs, files)();
}

}  // namespace weft::driver
