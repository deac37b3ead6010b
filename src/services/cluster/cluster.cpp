#include "services/cluster/cluster.hpp"

#include "base/atomic_file.hpp"
#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/timed.hpp"
#include "formats/input_file.hpp"
#include "services/cluster/application.hpp"
#include "services/cluster/ranks.hpp"
#include "services/driver/devices.hpp"
#include "services/driver/distinct_files.hpp"
#include "services/driver/interruption.hpp"
#include "services/driver/port_files.hpp"
#include "services/driver/run.hpp"

namespace weft::cluster {
namespace {

namespace fs = std::filesystem;

void run_alone(driver::Request request, const Options& options) {
  if (options.schedule == "static" && request.chunk == 0 && driver::devices_named(request.device).size() > 1)
    request.balance = "static";
  driver::run(request);
}

void lead_program(Network& network, const driver::Request& request, const Options& options, ConfigurationFile* file) {
  if (network.size() == 1 && file == nullptr) return run_alone(request, options);
  Start start{.threads = request.threads,
              .devices = request.device.empty() ? environment("WEFT_DEVICE").value_or("") : request.device,
              .memory = request.memory,
              .is_static = options.schedule == "static"};
  if (file != nullptr) {
    start.path = fs::absolute(file->path());
    start.text = file->text();
  }
  network.announce(handshake, pack(start));
  Rank own(network, start);
  Ranks::Setup setup{{own.name()}, start.is_static, !options.sends_files, file};
  for (int rank = 1; rank < network.size(); ++rank)
    setup.names.push_back(unpack<std::string>(network.receive(rank, handshake)));
  const auto ranks = std::make_shared<Ranks>(network, own, setup);
  driver::RemoteTarget target{own.controller().devices()[0], ranks, std::bind_front(&Ranks::length_for, ranks),
                              network.stop()};
  if (runtime::Cluster* const cluster = own.cluster()) {
    cluster->shares_files = !options.sends_files;
    target.sharding = {cluster, std::bind_front(&Ranks::summon, ranks), start.is_static};
  }
  driver::run(request, target);
}

void lead_modules(Network& network, const driver::Request& request, ConfigurationFile& file) {
  if (request.repeat > 0 || request.chunk > 0 || request.memory > 0 || !request.balance.empty() ||
      !request.trace.empty() || !request.layouts.empty() || !request.columns.empty() || !request.spectra.empty() ||
      !request.snapshots.empty() || request.shows_progress)
    refuse("an application with a control module takes only files, -o, --set, --threads, --checkpoint and --report");
  Start start{
      .threads = request.threads, .path = fs::absolute(file.path()), .text = file.text(), .arguments = request.inputs};
  if (!request.checkpoint.empty()) start.checkpoint = fs::absolute(request.checkpoint);
  for (const std::string& output : request.outputs) start.arguments.insert(start.arguments.end(), {"-o", output});
  for (const std::string& setting : request.settings) {
    const std::size_t equals = setting.find('=');
    if (equals == 0 || equals == std::string::npos) refuse("--set {}: write NAME=VALUE", setting);
    start.overrides[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  std::optional<AtomicFile> out;
  if (!request.report.empty()) out.emplace(request.report);
  const driver::Interruption interruption(network.stop());
  driver::Report report;
  report.workers = timed(report.run_seconds, [&] {
    network.announce(handshake, pack(start));
    return run_application(network, start, &file);
  });
  if (!out) return;
  out->write(driver::to_json(report));
  out->commit();
}

void lead_any(Network& network, driver::Request request, const Options& options) {
  if (formats::lower_case(fs::path(request.program).extension().string()) != ".xml")
    return lead_program(network, request, options, nullptr);
  if (!request.device.empty() || !options.schedule.empty())
    refuse("--device and --schedule do not apply to an application; {} gives both", request.program);
  ConfigurationFile file(request.program);
  driver::expect_distinct_files(request, driver::files_in(request.inputs), driver::files_in(request.outputs));
  if (const std::size_t groups = file.current().groups.size(); std::cmp_not_equal(groups, network.size()))
    refuse("{0} has {1} group{2}, so it needs {1} rank{2}, not {3}; use 'mpirun -n {1}'", request.program, groups,
           groups == 1 ? "" : "s", network.size());
  const std::optional<WorkerEntry> worker = file.current().program;
  if (!worker) return lead_modules(network, request, file);
  request.program = worker->target;
  const std::vector<std::string> settings = worker->words("set");
  request.settings.insert(request.settings.begin(), settings.begin(), settings.end());
  lead_program(network, request, options, &file);
}

}  // namespace

void lead(Network& network, const driver::Request& request, const Options& options) {
  try {
    lead_any(network, request, options);
  } catch (const Error&) {
    network.throw_if_stopped();  // If another rank failed first, report its error instead.
    throw;
  }
}

// mpirun kills all ranks once one exits on SIGTERM, so a signalled rank alerts rank 0 and waits for it to clean up.
void follow(Network& network) {
  const std::stop_source signalled;
  const std::stop_callback on_signal(signalled.get_token(), [&] { network.raise_alarm({Cancelled().what()}); });
  const driver::Interruption interruption(signalled);
  try {
    const auto start = unpack<Start>(network.receive(0, handshake));
    if (!start.path.empty() && !parse_configuration(start.text, start.path).program) {
      run_application(network, start, nullptr);
      return;
    }
    Rank rank(network, start);
    network.send(0, handshake, pack(rank.name()));
    rank.serve();
  } catch (const std::exception& error) {
    Failure failure = Failure::of(error);
    failure.message = fmt::format("rank {}: {}", network.rank(), failure.message);
    if (!network.stop().stop_requested()) network.raise_alarm(failure);
  }
}

}  // namespace weft::cluster
