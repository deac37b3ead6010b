// The `weft` command: argument parsing and exit status.
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <array>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <regex>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "services/cluster/cluster.hpp"
#include "services/cluster/skeleton.hpp"
#include "services/cluster/worker.hpp"
#include "services/command/describe.hpp"
#include "services/command/remote.hpp"
#include "services/driver/interruption.hpp"
#include "services/driver/run.hpp"
#include "services/server/serve.hpp"

namespace weft::command {
namespace {

using driver::Request;

constexpr int failure_status = 1;
constexpr int input_fault_status = 2;

struct Words {
  Request request;
  std::string form = "plan";
  std::string target;
  std::string folder;
  bool as_json = false;
  FpgaOptions fpga{};
  cluster::Options cluster{};
  cluster::SkeletonOptions outline{};
  server::Settings settings{};
  std::string server{};
  std::string job{};
  int priority = 0;
};

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("cannot write to standard output: {}", describe_errno(errno));
  }
}

// Each unit is 1,024 of the one before.
std::size_t parse_size(const std::string& option, const std::string& text) {
  std::smatch parts;
  if (text.size() < 32 &&
      std::regex_match(text, parts, std::regex(R"((\d+\.?\d*) ?(?:([kmgt])i?)?b?)", std::regex::icase))) {
    const auto unit =
        parts[2].matched ? std::string_view(" kmgt").find(static_cast<char>(std::tolower(*parts[2].first))) : 0;
    const double bytes = std::ldexp(std::stod(parts[1]), 10 * static_cast<int>(unit));
    if (bytes >= 1 && bytes < 0x1p62) return static_cast<std::size_t>(bytes);
  }
  refuse("{} {}: write a size like 256M or 1.5G", option, text);
}

void add_size(CLI::App& verb, const std::string& option, std::size_t& bytes, const std::string& help) {
  const auto take = [&bytes, option](const std::string& text) { bytes = parse_size(option, text); };
  verb.add_option_function<std::string>(option, take, help)->type_name("SIZE");
}

CLI::App* add_program_verb(CLI::App& app, const std::string& name, const std::string& summary, Request& request) {
  CLI::App* const verb = app.add_subcommand(name, summary);
  verb->add_option("program", request.program, "A standard program (see 'weft list') or a graph file")
      ->type_name("")
      ->required();
  verb->add_option("files", request.inputs, "The inputs, in the ports' order unless they are named")
      ->type_name("[PORT=]FILE");
  verb->add_option("--set", request.settings, "Set a parameter")->type_name("NAME=VALUE")->allow_extra_args(false);
  verb->add_option("--columns", request.columns, "Take these columns of a table, by name or by number from 1")
      ->type_name("[PORT=]A,B")
      ->allow_extra_args(false);
  verb->add_option("--spectrum", request.spectra, "Take only this spectrum of a file, by its number from 0")
      ->type_name("[PORT=]N")
      ->allow_extra_args(false);
  verb->add_option("--layout", request.layouts, "The type and shape of packed elements, as in float32:480,640")
      ->type_name("[PORT=]LAYOUT")
      ->allow_extra_args(false);
  return verb;
}

void add_device(CLI::App& verb, Request& request) {
  verb.add_option("--device", request.device, "Where to run, or all; by default WEFT_DEVICE, or else cpu")
      ->type_name("NAME[,NAME...]");
}

CLI::App* add_running_verb(CLI::App& app, const std::string& name, const std::string& summary, Request& request) {
  const CLI::Range count(1, 1'000'000);
  CLI::App* const verb = add_program_verb(app, name, summary, request);
  add_device(*verb, request);
  verb->add_option("-o,--output", request.outputs, "Where to write an output")
      ->type_name("[PORT=]FILE")
      ->allow_extra_args(false);
  verb->add_option("--threads", request.threads, "Use at most this many compute threads")->check(count);
  verb->add_option("--repeat", request.repeat, "Compute this many times after one warm-up, for timing")->check(count);
  CLI::Option* const chunk = verb->add_option("--chunk", request.chunk, "Work in ranges of this many items")
                                 ->check(CLI::Range(std::int64_t{1}, std::int64_t{1} << 62));
  verb->add_option("--balance", request.balance, "How to share the ranges among devices")
      ->check(CLI::IsMember({"throughput", "guided", "static"}))
      ->excludes(chunk);
  add_size(*verb, "--memory", request.memory, "Stream, to keep arrays within this, as in 256M");
  verb->add_option("--trace", request.trace, "Write a timeline of the ranges, for Perfetto")->type_name("FILE");
  verb->add_option("--report", request.report, "Write times and counts as JSON")->type_name("FILE");
  return verb;
}

std::array<CLI::Option*, 3> add_simulation_options(CLI::App& verb, Request& request) {
  CLI::Option* const snapshot =
      verb.add_option("--snapshot", request.snapshots, "Write an output as the loop goes, with {} for the step")
          ->type_name("[PORT=]FILE")
          ->allow_extra_args(false);
  snapshot->needs(verb.add_option("--every", request.every, "The steps between snapshots")
                      ->check(CLI::Range(std::int64_t{1}, std::int64_t{1} << 62))
                      ->needs(snapshot));
  return {snapshot,
          verb.add_option("--checkpoint", request.checkpoint, "Keep finished work here, and go on from it")
              ->type_name("DIR"),
          verb.add_flag("--progress", request.shows_progress, "Print progress even where there is no terminal")};
}

void add_cluster_verbs(CLI::App& app, Words& words, std::optional<cluster::Network>& network) {
  const CLI::IsMember schedules({"static", "dynamic"});
  CLI::App* verb =
      add_running_verb(app, "cluster", "Run a program or an APP.xml on the ranks of mpirun or srun", words.request);
  verb->add_option("--schedule", words.cluster.schedule,
                   "Equal shares, or by default shares that follow the ranks' speeds")
      ->check(schedules)
      ->excludes("--balance");
  add_simulation_options(*verb, words.request);
  verb->add_flag("--send-files", words.cluster.sends_files, "Have rank 0 alone read and write the files");
  verb->callback([&] { cluster::lead(network.value(), words.request, words.cluster); });

  cluster::SkeletonOptions& outline = words.outline;
  verb = app.add_subcommand("new", "Write a cluster application to start from");
  verb->add_option("name", words.folder, "Its folder, which must be new")->type_name("")->required();
  verb->add_option("--variable", outline.variables, "A shared array; by default x:float32:in and y:float32:out")
      ->type_name("NAME:TYPE:in|out")
      ->allow_extra_args(false);
  verb->add_option("--device", outline.devices, "A worker in each group: cpu, gpu, fpga or a device's name")
      ->type_name("NAME[,NAME...]")
      ->delimiter(',')
      ->allow_extra_args(false);
  verb->add_option("--scheme", outline.scheme, "Where the results go")->check(CLI::IsMember({"gather", "all-to-all"}));
  verb->add_option("--schedule", outline.schedule, "Whether the workers have shares")->check(schedules);
  verb->add_option("--groups", outline.groups, "One for each node; by default 2")->check(CLI::Range(1, 4096));
  verb->callback([&] {
    outline.name = std::filesystem::path(words.folder).filename();
    if (std::error_code unknown; std::filesystem::exists(words.folder, unknown))
      refuse("{} is there already", words.folder);
    driver::write_sources(cluster::skeleton_of(outline), words.folder);
    print(fmt::format("Wrote the application. {}/README.md tells how to build and run it.\n", words.folder));
  });

  verb = app.add_subcommand("worker")->group("");
  verb->add_option("program", words.request.program)->required();
  verb->callback([&] { cluster::run_worker(words.request.program); });
}

void add_serve_verb(CLI::App& app, Words& words) {
  server::Settings& settings = words.settings;
  const CLI::Range seconds(0.1, 1e9);
  CLI::App* verb = app.add_subcommand("serve", "Offer this machine's devices, and the editor, over HTTP");
  verb->add_option("--port", settings.port, "By default 8080; 0 for any that is free")->check(CLI::Range(0, 65535));
  verb->add_option("--host", settings.host, "The address to listen on; by default 127.0.0.1");
  verb->add_option("--name", settings.names, "Another name that clients may call this host by")
      ->allow_extra_args(false);
  verb->add_option("--state", settings.state, "Where programs, files and jobs are kept")->type_name("DIR");
  verb->add_flag("--no-token", settings.has_no_token, "Let in every user of this machine; only on loopback");
  verb->add_option("--public-url", settings.public_url, "Where a reverse proxy offers this server")->type_name("URL");
  verb->add_flag("--insecure", settings.is_insecure, "Let the token and the data cross the network in the clear");
  CLI::Option* const key = verb->add_option("--key", settings.key, "The certificate's private key")->type_name("PEM");
  key->needs(verb->add_option("--certificate", settings.certificate, "Speak TLS")->type_name("PEM")->needs(key));
  CLI::Option* const slurm =
      verb->add_flag("--slurm", settings.uses_slurm, "Give jobs to sbatch, as 'weft cluster' runs");
  verb->add_option("--sbatch", settings.sbatch_options, "An option for sbatch, as in --sbatch=--nodes=4")
      ->needs(slurm)
      ->allow_extra_args(false);
  verb->add_option("--time-limit", settings.run_seconds, "The seconds that a run may take; by default 3600")
      ->check(seconds);
  verb->add_option("--idle-limit", settings.idle_seconds, "Those that a client may be silent; by default 60")
      ->check(seconds);
  verb->add_option("--keep", settings.keep_seconds,
                   "Those that files and results are kept; by default until they are deleted")
      ->check(seconds);
  add_size(*verb, "--memory-limit", settings.worker_memory, "For each run; by default most of what is free");
  add_size(*verb, "--disk-limit", settings.disk, "For all that is kept; by default 64G");
  add_size(*verb, "--upload-limit", settings.upload, "For one file; by default 16G");
  verb->add_option("--connections", settings.connections, "The most at once; by default 256")
      ->check(CLI::Range(1, 10'000));
  verb->add_option("--queue", settings.queue_length, "The most unfinished jobs; by default 1000")
      ->check(CLI::Range(1, 100'000));
  verb->callback([&] { server::serve(settings); });

  app.add_subcommand("server-worker")->group("")->callback(server::work);
}

CLI::Option* add_priority(CLI::App& verb, Words& words) {
  return verb.add_option("--priority", words.priority, "In a server's queue, the highest goes first")
      ->check(CLI::Range(-100, 100));
}

void add_jobs_verb(CLI::App& app, Words& words) {
  CLI::App* const jobs =
      app.add_subcommand("jobs", "List a server's jobs, or act on one")->require_subcommand(0, 1)->fallthrough();
  jobs->add_option("--server", words.server, "By default WEFT_SERVER, or else http://127.0.0.1:8080")->type_name("URL");
  jobs->add_flag("--json", words.as_json, "List them as JSON");
  const auto url = [&] {
    return words.server.empty() ? environment("WEFT_SERVER").value_or("http://127.0.0.1:8080") : words.server;
  };
  const auto list = [&, url] { print(list_jobs(url(), words.as_json)); };
  const auto add = [&](const char* name, const char* summary, const auto& action) {
    CLI::App* const verb =
        jobs->add_subcommand(name, summary)->callback([&, url, action] { action(url(), words.job); });
    verb->add_option("id", words.job, "The job")->type_name("")->required();
    return verb;
  };
  jobs->add_subcommand("list", "List them, the latest first")->callback(list);
  CLI::App* const submit = add_running_verb(*jobs, "submit", "Queue a run, and print its id", words.request);
  add_priority(*submit, words);
  submit->callback([&, url] { print(submit_job(url(), words.request, words.priority)); });
  add("watch", "Wait for its end, and exit as the run would", watch_job);
  add("cancel", "Stop it, or take it out of the queue", cancel_job);
  add("fetch", "Download its outputs",
      [&](const std::string& from, const std::string& id) { fetch_job(from, id, words.request.outputs); })
      ->add_option("-o,--output", words.request.outputs, "Where to write each")
      ->type_name("FILE")
      ->allow_extra_args(false);
  add("delete", "Remove it, with its outputs", delete_job);
  jobs->callback([jobs, list] {
    if (jobs->get_subcommands().empty()) list();
  });
}

void add_export_verb(CLI::App& app, Words& words) {
  CLI::App* const verb =
      add_program_verb(app, "export", "Write a program as C or Verilog that builds without Weft", words.request);
  verb->add_option("--target", words.target, "cpu, cuda, opencl or fpga")->type_name("TARGET")->required();
  verb->add_option("-o,--output", words.folder, "Where to write the files")->type_name("DIR")->required();
  const std::array for_fpga{
      verb->add_option("--lanes", words.fpga.lanes, "For fpga: the elements in each clock cycle; by default 1"),
      verb->add_option("--depth", words.fpga.depth,
                       "For fpga: the longest line of a stencil, and an eighth of the memory; by default 4096"),
      verb->add_flag_callback(
          "--no-synthesis", [&] { words.fpga.synthesis = false; }, "For fpga: do not run Yosys for the report")};
  verb->callback([&, for_fpga] {
    for (const CLI::Option* option : for_fpga) {
      if (words.target != "fpga" && !option->empty()) refuse("{} is only for --target fpga", option->get_name());
    }
    if (words.target == "fpga" && words.fpga.synthesis && isatty(STDERR_FILENO) != 0)
      std::fputs("Yosys may take minutes for the report; --no-synthesis leaves that out.\n", stderr);
    export_program(words.request, words.target, words.fpga, words.folder);
  });
}

void add_verbs(CLI::App& app, Words& words) {
  Request& request = words.request;
  CLI::App* verb = add_running_verb(app, "run", "Run a program on files", request);
  CLI::Option* const remote =
      verb->add_option("--server", words.server, "Run there; the token is in WEFT_TOKEN")->type_name("URL");
  add_priority(*verb, words)->needs(remote);
  for (CLI::Option* const option : add_simulation_options(*verb, request)) option->excludes(remote);
  verb->add_flag("--profile", request.profile, "Print each kernel's time, bytes and operations")->excludes(remote);
  verb->callback(
      [&, remote] { remote->empty() ? run(request) : run_on_server(words.server, request, words.priority); });

  app.add_subcommand("list", "List the standard programs")->callback([] { print(list_programs()); });

  verb = app.add_subcommand("help", "Show a program's ports, parameters and defaults");
  verb->add_option("program", request.program, "A standard program, a graph file, or a verb")->type_name("");
  verb->callback([&] {
    const auto verbs = app.get_subcommands([&](const CLI::App* each) { return each->get_name() == request.program; });
    const auto usage = [&](const CLI::App& of) {
      return app.get_formatter()->make_help(&of, &of == &app ? "weft" : "weft " + of.get_name(),
                                            CLI::AppFormatMode::Normal);
    };
    print(request.program.empty() ? usage(app) : !verbs.empty() ? usage(*verbs[0]) : describe_program(request.program));
  });

  verb = app.add_subcommand("devices", "List what can run here, and why the rest cannot");
  verb->add_flag("--json", words.as_json, "Print JSON");
  verb->callback([&] { print(list_devices(words.as_json)); });

  add_program_verb(app, "check", "Look for faults in a program without running it", request)->callback([&] {
    print(check(request));
  });

  verb = add_program_verb(app, "explain", "Show what the compiler makes of a program", request);
  add_device(*verb, request);
  verb->add_option("--emit", words.form, "plan, dot, graph, opencl, cuda, ptx or verilog; on cpu, llvm or asm too")
      ->type_name("FORM");
  verb->add_option("--ranks", request.ranks, "Show how the plan is sharded on so many ranks")
      ->check(CLI::Range(2, 1 << 16));
  verb->callback([&] { print(explain(request, words.form)); });

  add_export_verb(app, words);
}

// In a cluster only rank 0 parses the arguments, so that an error in them is printed once.
void execute(int count, char** arguments, std::optional<cluster::Network>& network) {
  if (count > 1 && std::string_view(arguments[1]) == "cluster" && network.emplace().rank() > 0)
    return cluster::follow(*network);
  CLI::App app("Weft runs array programs on a processor's vector units and on GPUs.", "weft");
  app.set_version_flag("--version", "weft " WEFT_VERSION);
  app.require_subcommand(1);
  Words words;
  add_verbs(app, words);
  add_cluster_verbs(app, words, network);
  add_serve_verb(app, words);
  add_jobs_verb(app, words);
  std::vector<std::string> verbs;
  bool is_known = count < 2 || arguments[1][0] == '-';
  for (const CLI::App* verb : app.get_subcommands({})) {
    is_known = is_known || verb->get_name() == arguments[1];
    if (!verb->get_group().empty()) verbs.push_back(verb->get_name());
  }
  if (!is_known) refuse("{}", unknown_name("verb", arguments[1], verbs));
  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& asked_for_help) {
    app.exit(asked_for_help);
  } catch (const CLI::ParseError& error) {
    refuse("{}; see 'weft help{}'", error.what(),
           app.get_subcommands().empty() ? "" : " " + app.get_subcommands()[0]->get_name());
  }
}

int complain(const char* message, int status) {
  std::fprintf(stderr, "weft: %s\n", message);
  return status;
}

}  // namespace
}  // namespace weft::command

int main(int count, char** arguments) {
  using namespace weft::command;
  std::signal(SIGXFSZ, SIG_IGN);  // Exceeding RLIMIT_FSIZE then fails the write instead of killing the process.
  std::optional<weft::cluster::Network> network;
  try {
    execute(count, arguments, network);
    return 0;
  } catch (const weft::Cancelled& error) {
    complain(error.what(), failure_status);
    weft::driver::Interruption::pass_on();
    return failure_status;
  } catch (const weft::InputError& error) {
    return complain(error.what(), input_fault_status);
  } catch (const std::bad_alloc&) {
    return complain("out of memory", failure_status);
  } catch (const std::exception& error) {
    return complain(error.what(), failure_status);
  }
}
