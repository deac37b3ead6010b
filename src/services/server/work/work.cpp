// A worker process. It takes one order at a time, and replies with its result or its error.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/errors.hpp"
#include "base/failure.hpp"
#include "base/text.hpp"
#include "services/driver/devices.hpp"
#include "services/driver/run.hpp"
#include "services/server/jobs.hpp"
#include "services/server/work/orders.hpp"

namespace weft::server {
namespace {

constexpr double least_progress = 0.01;  // The smallest step of progress that is reported.

Json list_devices() {
  Json devices = Json::array();
  for (const driver::DeviceStatus& device : driver::survey_devices())
    devices.push_back({{"name", device.name}, {"available", device.is_usable}, {"description", device.description}});
  return {{"devices", devices}};
}

Json list_columns(const Json& order) {
  Json columns = Json::array();
  for (const auto& [number, name] : formats::list_columns(order.at("path").get<std::string>()))
    columns.push_back({{"number", number}, {"name", name}});
  return {{"columns", columns}};
}

Bundle call(ProgramCache& cache, const Bundle& order) {
  const std::vector<std::string> settings = order.head.at("settings");
  const catalog::Entry entry = cache.entry(order.head.at("program"), settings);
  const std::map<std::size_t, Buffer> arrays = arrays_by_port(entry, order);
  std::vector<driver::Input> inputs;
  for (const catalog::Port& port : entry.inputs) {
    if (!arrays.contains(inputs.size())) refuse("the input '{}' is not given", port.name);
    inputs.push_back({arrays.at(inputs.size()), "the call"});
  }
  const Results results = run_entry(cache, entry, inputs, settings, order.head).first;
  Bundle reply{{{"warnings", results.warnings}}};
  std::size_t bytes = 0;
  for (const catalog::Port& port : entry.outputs) {
    reply.add(port.alias.empty() ? port.name : port.alias, results[port.name]);
    bytes += results[port.name].byte_size();
  }
  if (bytes > Bundle::max_bytes)
    refuse("a call gives at most {}, not {}; use a job", format_bytes(Bundle::max_bytes), format_bytes(bytes));
  return reply;
}

// Does what `weft run` does, in the job's folder, with standard error redirected to the log there.
void do_job(ProgramCache& cache, workers::Channel& channel, const Json& order) {
  const std::filesystem::path folder = order.at("folder").get<std::string>();
  const Descriptor log(open((folder / "log").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE));
  if (!log) fail("cannot write the job's log: {}", describe_errno(errno));
  const Descriptor usual(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
  const std::shared_ptr<void> restorer(nullptr, [&](void*) { dup2(usual.get(), STDERR_FILENO); });
  dup2(log.get(), STDERR_FILENO);
  std::filesystem::current_path(folder);

  driver::Request request = request_of(order.at("plan"));
  request.on_program = [&](const Program& program) { cache.note(program); };
  request.on_progress = [&, told = 0.0](double progress) mutable {
    if (progress >= told + least_progress) channel.send(packet_of({{{"progress", told = progress}}}));
  };
  driver::run(request);
}

Bundle carry_out(ProgramCache& cache, workers::Channel& channel, const Bundle& order,
                 std::vector<Descriptor> descriptors) {
  rlimit size{};
  getrlimit(RLIMIT_FSIZE, &size);
  size.rlim_cur = std::min<rlim_t>(order.head.value("room", size.rlim_max), size.rlim_max);
  setrlimit(RLIMIT_FSIZE, &size);
  const std::string what = order.head.at("do");
  if (what == "devices") return {list_devices()};
  if (what == "columns") return {list_columns(order.head)};
  if (what == "check") return {check(cache, order.head)};
  if (what == "explain") return {explain(cache, order.head)};
  if (what == "preview") return {preview(cache, order.head)};
  if (what == "call") return call(cache, order);
  what == "job" ? do_job(cache, channel, order.head) : stream(cache, order, std::move(descriptors));
  return {};
}

}  // namespace

void work() {
  prctl(PR_SET_NAME, "weft-worker");
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  // The worker changes its directory, so a relative cache path must be made absolute first.
  if (const char* cache = std::getenv("WEFT_CACHE"); cache != nullptr && *cache != '\0')
    setenv("WEFT_CACHE", std::filesystem::absolute(cache).c_str(), 1);
  workers::Channel channel = workers::Channel::inherited();
  ProgramCache cache;
  for (std::vector<Descriptor> descriptors; const std::optional<Packet> order = channel.receive(&descriptors);) {
    Bundle reply;
    try {
      reply = carry_out(cache, channel, bundle_of(*order), std::exchange(descriptors, {}));
    } catch (const Json::exception& error) {
      reply.head = {{"error", client::describe_schema_error(error)}, {"is_refusal", true}};
    } catch (const std::exception& error) {
      Failure failure = Failure::of(error);
      if (failure.message.find(describe_errno(EFBIG)) != std::string::npos)
        failure.message = "the run has passed the server's limit on the disk; delete files or jobs";
      reply.head = {{"error", failure.message}, {"is_refusal", failure.is_input_error}};
    }
    std::filesystem::current_path("/");
    if (cache.has_run_unchecked_code) reply.head["runs_as_written"] = true;
    channel.send(packet_of(reply));
  }
}

}  // namespace weft::server
