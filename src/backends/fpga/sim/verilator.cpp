#include "backends/fpga/sim/verilator.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "base/cores.hpp"
#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/process.hpp"
#include "base/source_text.hpp"
#include "base/temporary_folder.hpp"
#include "base/text.hpp"

namespace weft::fpga {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

constexpr std::chrono::hours build_time_limit(2);

// Registers start with random bits, as they may on a chip. Small functions keep the compiler's time linear.
constexpr std::string_view verilator_flags =
    "--cc -Wno-lint --x-initial unique --x-assign fast --no-decoration --output-split-cfuncs 300 -y rtl "
    "--Mdir models --prefix Design";
constexpr std::string_view compiler_flags = "-std=c++17 -O1 -fPIC -fvisibility=hidden -w -c";

constexpr std::string_view runtime_source = R"(#include "verilated.cpp"
#include "verilated_threads.cpp"
double sc_time_stamp() { return 0; }
)";

constexpr std::string_view glue_form = R"(#include "Design.h"
namespace {
struct Context : VerilatedContext {
  Context() { threads(1), randReset(2), randSeed(1), Verilated::threadContextp(this); }
};
struct Model {
  Context context;
  Design design{&context};
};
}
#pragma GCC visibility push(default)
extern "C" void* create(void** ports) {
  auto* model = new Model;
$ports  return model;
}
extern "C" void evaluate(void* model) {
  Verilated::threadContextp(&static_cast<Model*>(model)->context);
  static_cast<Model*>(model)->design.eval();
}
extern "C" void destroy(void* model) {
  Verilated::threadContextp(&static_cast<Model*>(model)->context);
  delete static_cast<Model*>(model);
}
#pragma GCC visibility pop
)";

std::string glue_for(std::span<const Port> ports) {
  std::string addresses;
  for (const Port& port : ports) addresses += fmt::format("  *ports++ = &model->design.{};\n", port.name);
  return fill(glue_form, {{"ports", addresses}});
}

std::string version_of(const std::string& tool, std::string_view mend) {
  try {
    return output_of({{tool, "--version"}}, build_time_limit);
  } catch (const RunError& error) {
    fail("fpga-sim needs {}: {}", mend, error.what());
  }
}

Command joined(Command command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
  return command;
}

// The file gets a unique path, so dlopen cannot mistake it for a library that is already loaded.
Simulator load(const std::string& code, std::vector<Port> ports) {
  const TemporaryFolder folder;
  folder.write("design.so", code);
  void* const library = dlopen((folder.path() / "design.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fail("the simulation of an FPGA cannot be loaded: {}", dlerror());
  Simulator simulator{{library, dlclose}, std::move(ports)};
  const auto bind = [&]<class Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(library, name));
    if (function == nullptr) bug("a simulation has no {}", name);
  };
  bind(simulator.create, "create");
  bind(simulator.evaluate, "evaluate");
  bind(simulator.destroy, "destroy");
  return simulator;
}

}  // namespace

class Verilator::Build {
 public:
  explicit Build(const Verilator& tools)
      : tools_(tools),
        include_(fs::path(output_of({{"verilator", "--getenv", "VERILATOR_ROOT"}}, build_time_limit)) / "include") {}

  std::string run(std::span<const SourceFile> files, const std::string& glue) const {
    for (const SourceFile& file : files) folder_.write("rtl/" + file.name, file.text);
    folder_.write("models/glue.cpp", glue);
    run_all({words_in(fmt::format("verilator {} rtl/{}", verilator_flags, files[0].name))});

    const std::string runtime_key =
        fingerprint(fmt::format("{}{}{}", tools_.versions_, compiler_flags, runtime_source));
    const std::optional<std::string> runtime = tools_.cache_.find(runtime_key);
    folder_.write(runtime ? "runtime.o" : "runtime.cpp", runtime.value_or(std::string(runtime_source)));
    std::vector<Command> commands;
    if (!runtime) commands.push_back(compile("runtime"));
    Command link{tools_.compiler_, "-shared", "-pthread", "-s", "-o", "design.so", "runtime.o"};
    for (const std::string& unit : write_units()) {
      commands.push_back(compile(unit));
      link.push_back(unit + ".o");
    }
    run_all(commands);
    if (!runtime) tools_.cache_.store(runtime_key, folder_.read("runtime.o"));
    run_all({link});
    return folder_.read("design.so");
  }

 private:
  // Verilator's headers take longer to compile than a small core, so the sources are merged into a few files.
  std::vector<std::string> write_units() const {
    constexpr std::uintmax_t bytes_worth_a_unit = 200'000;
    std::vector<std::pair<std::uintmax_t, fs::path>> sources;
    std::uintmax_t total = 0;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_.path() / "models")) {
      if (entry.path().extension() == ".cpp")
        total += sources.emplace_back(entry.file_size(), entry.path().filename()).first;
    }
    std::ranges::sort(sources, std::greater());
    std::vector<std::pair<std::uintmax_t, std::string>> units(
        std::min<std::uintmax_t>(tools_.threads_, 1 + total / bytes_worth_a_unit));
    for (const auto& [size, file] : sources) {
      auto& [load, text] = *std::ranges::min_element(units);
      load += size;
      text += fmt::format("#include \"models/{}\"\n", file.string());
    }
    std::vector<std::string> names;
    for (const auto& [load, text] : units)
      folder_.write(names.emplace_back(fmt::format("unit{}", names.size())) + ".cpp", text);
    return names;
  }

  Command compile(const std::string& unit) const {
    return joined(joined({tools_.compiler_}, words_in(std::string(compiler_flags))),
                  {"-I", include_.string(), "-I", (include_ / "vltstd").string(), unit + ".cpp"});
  }

  void run_all(const std::vector<Command>& commands) const {
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t k = next++; k < commands.size(); k = next++)
        output_of({.command = commands[k], .environment = {{"TMPDIR", folder_.path()}}, .folder = folder_.path()},
                  build_time_limit);
    };
    std::vector<std::future<void>> workers(std::min<std::size_t>(tools_.threads_, commands.size()));
    for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
    for (std::future<void>& worker : workers) worker.get();
  }

  const Verilator& tools_;
  fs::path include_;
  TemporaryFolder folder_;
};

Verilator::Verilator(const DeviceOptions& options)
    : cache_(options.cache),
      threads_(options.threads > 0 ? options.threads : static_cast<int>(allowed_cores().size())),
      compiler_(environment("WEFT_FPGA_CXX").value_or("c++")),
      versions_(version_of("verilator", "Verilator 5")) {
  versions_ += "\n" + version_of(compiler_, "a C++ compiler, as c++ or in WEFT_FPGA_CXX");
  if (const std::vector<std::string> words = words_in(versions_); std::atoi(words.at(1).c_str()) < 5)
    fail("fpga-sim needs Verilator 5, not {}", words[1]);
}

std::string Verilator::name() const { return "Verilator " + words_in(versions_).at(1); }

Simulator Verilator::build(std::span<const SourceFile> files, std::vector<Port> ports) const {
  const std::string glue = glue_for(ports);
  std::string recipe = fmt::format("{}{}{}{}{}", versions_, verilator_flags, compiler_flags, runtime_source, glue);
  for (const SourceFile& file : files) recipe += file.text;

  const std::string key = fingerprint(recipe);
  if (const std::optional<std::string> cached = cache_.find(key)) return load(*cached, std::move(ports));
  const std::string code = Build(*this).run(files, glue);
  cache_.store(key, code);
  cache_.trim();
  Simulator simulator = load(code, std::move(ports));
  simulator.was_cached = false;
  return simulator;
}

}  // namespace weft::fpga
