#include "server.hpp"

#include <atomic>

#include "harness.hpp"
#include "support/served.hpp"
#include "weft/error.hpp"
#include "weft/server.hpp"

namespace weft::bench {
namespace {

using namespace testing;
using Clock = std::chrono::steady_clock;

constexpr std::size_t block_size = 1 << 20;
constexpr std::size_t stream_size = std::size_t{4} << 30;
constexpr int rounds = 5;
constexpr int clients = 64;
constexpr std::chrono::seconds load_time{60};

// Sends ones to the first port while it reads the second, and checks a number of each block that comes.
double seconds_through(int in_port, int out_port, float expected) {
  return seconds_of([&] {
    const std::jthread sender([&] {
      const std::string block = bytes_of(std::vector<float>(block_size / sizeof(float), 1));
      Socket in(in_port);
      for (std::size_t sent = 0; sent < stream_size; sent += block_size) in.send(block);
    });
    const Socket out(out_port);
    std::vector<float> block(block_size / sizeof(float));
    for (std::size_t got = 0; got < stream_size; got += block_size) {
      if (recv(out.descriptor(), block.data(), block_size, MSG_WAITALL) != block_size || block.back() != expected)
        throw RunError("the stream has come back wrong");
    }
  });
}

std::pair<Descriptor, int> listener() {
  Descriptor own(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* const plain = reinterpret_cast<sockaddr*>(&address);
  if (bind(own.get(), plain, size) != 0 || listen(own.get(), 1) != 0 || getsockname(own.get(), plain, &size) != 0)
    throw RunError("cannot listen on loopback");
  return {std::move(own), ntohs(address.sin_port)};
}

double seconds_of_echo() {
  const auto in = listener();
  const auto out = listener();
  const std::jthread echo([&] {
    const Descriptor from(accept(in.first.get(), nullptr, nullptr));
    const Descriptor to(accept(out.first.get(), nullptr, nullptr));
    std::vector<char> block(block_size);
    for (ssize_t count = 0; (count = recv(from.get(), block.data(), block.size(), 0)) > 0;)
      send(to.get(), block.data(), count, MSG_NOSIGNAL);
  });
  return seconds_through(in.second, out.second, 1);
}

// The most that any of the server's workers has had.
double peak_megabytes(const Served& server) {
  double most = 0;
  for (const auto& thread : std::filesystem::directory_iterator(fmt::format("/proc/{}/task", server.process->id()))) {
    std::ifstream children(thread.path() / "children");
    for (int child = 0; children >> child;) {
      std::ifstream status(fmt::format("/proc/{}/status", child));
      for (std::string line; std::getline(status, line);)
        most = line.starts_with("VmHWM:") ? std::max(most, std::stod(line.substr(6))) : most;
    }
  }
  return most * 1024 / 1e6;
}

double seconds_of_call(const RemoteExecutable& doubling) {
  std::vector<float> x(1000, 1);
  return seconds_of([&] {
    if (doubling.run({{"x", x}})["y"].values<float>().back() != 2) throw RunError("a call has come back wrong");
  });
}

void print_load(const Served& server, const Json& graph) {
  std::atomic<std::int64_t> calls = 0;
  std::atomic<std::int64_t> errors = 0;
  const auto call_on = [&, end = Clock::now() + load_time] {
    for (std::optional<RemoteExecutable> own; Clock::now() < end; ++calls) {
      try {
        if (!own) own = Server(server.url, Served::token).load(graph.dump());
        seconds_of_call(*own);
      } catch (const Error&) {
        ++errors;
      }
    }
  };
  {
    std::vector<std::jthread> all;
    while (all.size() < clients) all.emplace_back(call_on);
  }
  fmt::print("| {} clients making that call for {} s | {} calls, {} errors |\n", clients, load_time.count(),
             calls.load(), errors.load());
}

}  // namespace

void print_server_speeds(const std::filesystem::path& scratch) {
  Served server(scratch);
  const Json graph = graph_of("y[i] = 2 * x[i];");
  const RemoteExecutable doubling = Server(server.url, Served::token).load(graph.dump());
  std::vector<double> calls(1001);
  for (double& each : calls) each = seconds_of_call(doubling);
  fmt::print("\n| Server | |\n|---|--:|\n| a warm call on 1,000 floats | {:.2f} ms |\n", 1000 * median_of(calls));

  const double before = peak_megabytes(server);
  std::vector<double> echoes;
  std::vector<double> streams;
  for (int round = 0; round < rounds; ++round) {
    echoes.push_back(seconds_of_echo());
    const std::vector<int> ports = server.open_run(graph);
    streams.push_back(seconds_through(ports[0], ports[1], 2));
  }
  fmt::print("| 4 GiB through a plain echo | {:.2f} GB/s |\n", stream_size / median_of(echoes) / 1e9);
  fmt::print("| 4 GiB through `y = 2x` on raw ports | {:.2f} GB/s |\n", stream_size / median_of(streams) / 1e9);
  fmt::print("| the worker's peak memory, before and after | {:.0f} MB, {:.0f} MB |\n", before, peak_megabytes(server));
  std::fflush(stdout);
  print_load(server, graph);
}

}  // namespace weft::bench
