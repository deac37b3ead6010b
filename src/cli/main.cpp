// The command: its words, and its exit status.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <regex>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/describe.hpp"
#include "cluster/cluster.hpp"
#include "cluster/skeleton.hpp"
#include "cluster/worker.hpp"
#include "driver/interruption.hpp"
#include "driver/run.hpp"

namespace weft::cli {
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
  cluster::Options cluster{};
  cluster::Outline outline{};
};

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("cannot write to standard output: {}", describe_errno(errno));
  }
}

// Each unit is 1,024 of the one before.
std::size_t parse_size(const std::string& text) {
  std::smatch parts;
  if (text.size() < 32 &&
      std::regex_match(text, parts, std::regex(R"((\d+\.?\d*) ?(?:([kmgt])i?)?b?)", std::regex::icase))) {
    const auto unit =
        parts[2].matched ? std::string_view(" kmgt").find(static_cast<char>(std::tolower(*parts[2].first))) : 0;
    const double bytes = std::ldexp(std::stod(parts[1]), 10 * static_cast<int>(unit));
    if (bytes >= 1 && bytes < 0x1p62) return static_cast<std::size_t>(bytes);
  }
  refuse("--memory {}: write a size like 256M or 1.5G", text);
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
  verb->add_option("--layout", request.layouts, "The type and shape of packed elements, as in float32:480,640")
      ->type_name("[PORT=]LAYOUT")
      ->allow_extra_args(false);
  verb->add_option("--device", request.device, "Where to run, or all; by default WEFT_DEVICE, or else cpu")
      ->type_name("NAME[,NAME...]");
  return verb;
}

CLI::App* add_running_verb(CLI::App& app, const std::string& name, const std::string& summary, Request& request) {
  const CLI::Range count(1, 1'000'000);
  CLI::App* const verb = add_program_verb(app, name, summary, request);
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
  verb->add_option_function<std::string>(
          "--memory", [&](const std::string& text) { request.memory = parse_size(text); },
          "Stream, to keep arrays within this, as in 256M")
      ->type_name("SIZE");
  verb->add_option("--trace", request.trace, "Write a timeline of the ranges, for Perfetto")->type_name("FILE");
  verb->add_option("--report", request.report, "Write times and counts as JSON")->type_name("FILE");
  return verb;
}

void add_cluster_verbs(CLI::App& app, Words& words, std::optional<cluster::Network>& network) {
  const CLI::IsMember schedules({"static", "dynamic"});
  CLI::App* verb =
      add_running_verb(app, "cluster", "Run a program or an APP.xml on the ranks of mpirun or srun", words.request);
  verb->add_option("--schedule", words.cluster.schedule, "Equal shares, or by default ranges as ranks come free")
      ->check(schedules)
      ->excludes("--balance");
  verb->add_option("--checkpoint", words.request.checkpoint, "Keep finished work here, and go on from it")
      ->type_name("DIR");
  verb->add_flag("--send-files", words.cluster.sends_files, "Have rank 0 alone read and write the files");
  verb->callback([&] { cluster::lead(network.value(), words.request, words.cluster); });

  cluster::Outline& outline = words.outline;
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

void add_verbs(CLI::App& app, Words& words) {
  Request& request = words.request;
  add_running_verb(app, "run", "Run a program on files", request)->callback([&] { run(request); });

  app.add_subcommand("list", "List the standard programs")->callback([] { print(list_programs()); });

  CLI::App* verb = app.add_subcommand("help", "Show a program's ports, parameters and defaults");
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
  verb->add_option("--emit", words.form, "plan, dot, graph, opencl, cuda or ptx; on the cpu device, llvm or asm too")
      ->type_name("FORM");
  verb->callback([&] { print(explain(request, words.form)); });

  verb = add_program_verb(app, "export", "Write a program as C that builds without Weft", request);
  verb->add_option("--target", words.target, "cpu, cuda or opencl")->type_name("TARGET")->required();
  verb->add_option("-o,--output", words.folder, "Where to write the files")->type_name("DIR")->required();
  verb->callback([&] { export_program(request, words.target, words.folder); });
}

// Of a cluster's ranks only the first reads the arguments, so that an error in them is told once.
void execute(int count, char** arguments, std::optional<cluster::Network>& network) {
  if (count > 1 && std::string_view(arguments[1]) == "cluster" && network.emplace().rank() > 0)
    return cluster::follow(*network);
  CLI::App app("Weft runs array programs on a processor's vector units and on GPUs.", "weft");
  app.set_version_flag("--version", "weft " WEFT_VERSION);
  app.require_subcommand(1);
  Words words;
  add_verbs(app, words);
  add_cluster_verbs(app, words, network);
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
}  // namespace weft::cli

int main(int count, char** arguments) {
  using namespace weft::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file sizes is then an error like a full disk.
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
