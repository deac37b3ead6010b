// Runs that are not queued: on raw ports, streamed over HTTP, and called from C++.
#include <sys/fsuid.h>

#include <list>

#include "base/spool.hpp"
#include "services/server/fixture.hpp"
#include "weft/server.hpp"
#include "weft/weft.hpp"

namespace weft::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Runs : public WithServer {
 protected:
  bool comes_to_rest() {
    return eventually([&] { return metric("open_runs") == 0 && metric(R"(workers{state="busy"})") == 0; });
  }

  // The sockets and the spools of the server and its workers, but for the three descriptors of an idle worker's
  // channel.
  int descriptors_held() {
    EXPECT_EQ(
        shell(fmt::format(
            "for p in {0} $(cat /proc/{0}/task/*/children); do ls -l /proc/$p/fd; done | grep -c -e socket -e spool",
            server->process->id())),
        0);
    return std::stoi(scratch.read("out")) - 3 * static_cast<int>(metric(R"(workers{state="idle"})"));
  }

  static std::vector<float> counting(std::size_t count, float step = 1) {
    std::vector<float> numbers(count);
    for (std::size_t k = 0; k < count; ++k) numbers[k] = step * static_cast<float>(k % 100'003);
    return numbers;
  }
};

TEST(Spool, GivesBackWhatWentInFromMemoryOrDisk) {
  std::mt19937 random(1);
  const Buffer all = random_buffer(DType::uint8, {20 << 20}, random);
  Spool spool(3 << 20);
  std::vector<std::byte> spare;
  for (std::size_t taken = 0; taken < all.byte_size();) {
    spool.append(
        {all.data() + spool.size(), std::min<std::size_t>(random() % (3 << 20), all.byte_size() - spool.size())});
    std::vector<std::byte> part(std::min<std::size_t>(random() % (2 << 20), spool.size() - taken));
    spool.read(taken, part);
    ASSERT_TRUE(std::ranges::equal(part, std::span(all.data() + taken, part.size())));
    if (!part.empty()) {
      ASSERT_EQ(spool.peek(taken, spare)[0], part[0]);
    }
    spool.discard(taken += part.size());
  }
}

TEST_F(Runs, OutputFlowsWhileInputStillArrives) {
  const std::vector<int> ports = start().open_run(doubling);
  Socket out(ports[1]);
  {
    Socket in(ports[0]);
    const std::string bytes = bytes_of({1, 2, 3});
    in.send(bytes.substr(0, 6));
    EXPECT_EQ(out.receive(4), bytes_of({2}));
    in.send(bytes.substr(6));
    EXPECT_EQ(out.receive(8), bytes_of({4, 6}));
  }
  EXPECT_EQ(out.receive(), "");
  EXPECT_FALSE(out.is_broken);
}

TEST_F(Runs, SoDoesThatOfAGraphOfSeveralKernels) {
  const std::vector<int> ports = start().open_run(Json::parse(std::ifstream(GRAPHS "/dft8.json")));
  Socket in(ports[0]);
  Socket out(ports[1]);
  for (const float level : {1.0F, 2.0F}) {
    std::vector<float> spectrum(16);
    spectrum[0] = spectrum[1] = 8 * level;
    in.send(bytes_of(std::vector<float>(16, level)));
    EXPECT_EQ(out.receive(64), bytes_of(spectrum));
  }
}

TEST_F(Runs, PortsMayBeFedWholeInAnyOrderAndReadAfterwards) {
  Json graph = graph_of("y[i] = a[i] * k[1] + b[i];", {"a", "b"});
  graph["kernels"]["k"]["const"]["k"] = {{"data", "float"}};
  const std::vector<int> ports = start().open_run(graph, Json::parse(R"([[[0, "k"], "AACAPwAAAEA="]])"));
  for (const int port : {ports[1], ports[0]}) EXPECT_FALSE(Socket(port).send(bytes_of(counting(12'000'000))).is_broken);
  EXPECT_TRUE(Socket(ports[2]).receive() == bytes_of(counting(12'000'000, 3)));
  EXPECT_THAT([&] { server->open_run(graph); },
              ThrowsMessage<InputError>(HasSubstr("0.k is not among the run's cbuffs")));
}

TEST_F(Runs, APortTakesOneConnectionFromTheRunsOwnAddressAndExpires) {
  const std::vector<int> ports = start({"--idle-limit", "3"}).open_run(doubling);
  Socket stranger(ports[0], "127.0.0.2");
  stranger.send(bytes_of({7})).receive();
  EXPECT_TRUE(stranger.is_broken);
  Socket out(ports[1]);
  Socket in(ports[0]);
  in.send(bytes_of({1}));
  EXPECT_EQ(out.receive(4), bytes_of({2}));
  EXPECT_TRUE(Socket(ports[0]).is_broken);
  const std::vector<int> unused = server->open_run(doubling);
  EXPECT_TRUE(comes_to_rest());
  EXPECT_TRUE(Socket(unused[0]).is_broken);
}

TEST_F(Runs, APortGivesNothingToAnotherUserOfTheMachine) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can make a socket as another user";
  const std::vector<int> ports = start().open_run(doubling);
  setfsuid(65534);
  Socket stranger(ports[1]);
  setfsuid(0);
  Socket(ports[0]).send(bytes_of({1}));
  EXPECT_EQ(stranger.receive(), "");
  EXPECT_TRUE(stranger.is_broken);
  EXPECT_EQ(Socket(ports[1]).receive(), bytes_of({2}));
}

TEST_F(Runs, APortTakesNothingFromAnotherUserWhoSendsAndCloses) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can make a socket as another user";
  const std::vector<int> ports = start().open_run(doubling);
  setfsuid(65534);
  Socket(ports[0]).send(bytes_of({100}));
  setfsuid(0);
  Socket own(ports[0]);
  shutdown(own.send(bytes_of({1})).descriptor(), SHUT_WR);
  EXPECT_EQ(Socket(ports[1]).receive(), bytes_of({2}));
}

TEST_F(Runs, OneThatFailsIsResetAndNeverLooksShort) {
  start();
  for (const auto& [graph, bytes] : {std::pair{doubling, std::string(4002, '\0')},
                                     {out_of_bounds, bytes_of({1000})},
                                     {graph_of("y[i] = x[(int)x[i]];"), bytes_of({0, 9})}}) {
    const std::vector<int> ports = server->open_run(graph);
    Socket out(ports[1]);
    Socket(ports[0]).send(bytes);
    out.receive();
    EXPECT_TRUE(out.is_broken) << graph;
  }
  const std::vector<int> ports = server->open_run(doubling);
  Socket in(ports[0]);
  Socket out(ports[1]);
  in.send(bytes_of({1}));
  out.receive(4);
  server.reset();
  out.receive();
  EXPECT_TRUE(out.is_broken);
}

TEST_F(Runs, ClientsThatVanishOrStallLeakNothing) {
  const std::string path = "/api/programs/" + start({"--idle-limit", "2"}).store(doubling) + "/stream";
  const int before = descriptors_held();
  const std::string bytes = bytes_of(counting(8'000'000));
  std::list<Socket> stalled;
  for (int way = 0; way < 4; ++way) {
    const std::vector<int> ports = server->open_run(doubling);
    Socket& out = stalled.emplace_back(ports[1]);
    Socket& in = stalled.emplace_back(ports[0]).send(bytes);
    if (way == 0) in.reset();
    if (way == 1) out.reset();
    if (way == 2) shutdown(in.descriptor(), SHUT_WR);
    Socket& over_http = stalled.emplace_back(server->port)
                            .send(fmt::format("POST {} HTTP/1.1\r\nContent-Length: {}\r\n{}\r\n{}", path,
                                              bytes.size() + (way < 2 ? 4 : 0), bearer, bytes));
    if (way % 2 == 0) over_http.reset();
  }
  EXPECT_TRUE(comes_to_rest());
  EXPECT_TRUE(eventually([&] { return descriptors_held() <= before; }));
}

TEST_F(Runs, AStreamGoesOverHttpAlone) {
  const std::string path = "/api/programs/" + start().store(doubling) + "/stream";
  const Reply whole = http("POST " + path, bytes_of(counting(6'000'000)));
  std::string bytes;
  for (std::size_t at = whole.text.find("\r\n\r\n") + 4, size = 1; size > 0; at += size + 2) {
    size = std::stoul(whole.text.substr(at, 10), nullptr, 16);
    at = whole.text.find('\n', at) + 1;
    bytes += whole.text.substr(at, size);
  }
  EXPECT_TRUE(bytes == bytes_of(counting(6'000'000, 2)));

  Socket duplex(server->port);
  duplex.send(fmt::format("POST {} HTTP/1.1\r\nContent-Length: 6\r\n{}\r\n{}", path, bearer, bytes_of({1})));
  for (std::string text; !text.ends_with(bytes_of({2})) && !duplex.is_broken;) text += duplex.receive(1);
  EXPECT_FALSE(duplex.is_broken);
  EXPECT_FALSE(duplex.send("ab").receive().ends_with("0\r\n\r\n"));
  EXPECT_TRUE(duplex.is_broken);
  const std::string chunked =
      fmt::format("POST {} HTTP/1.1\r\nTransfer-Encoding: chunked\r\n{}\r\n4\r\n{}\r\n", path, bearer, bytes_of({1}));
  EXPECT_TRUE(Socket(server->port).send(chunked + "0\r\n\r\n").receive().ends_with(bytes_of({2}) + "\r\n0\r\n\r\n"));
  EXPECT_FALSE(Socket(server->port).send(chunked + "zz\r\n").receive().ends_with("0\r\n\r\n"));
  expect_error(http("POST /api/programs/blur/stream", "1234"), 400, "needs a shape");
}

TEST_F(Runs, TheClassRunsAProgramAsALocalExecutableDoes) {
  const Array x = input("x", DType::float32, {"n"});
  const Array scaled = warn(x * parameter("scale", 1.0F), min(x) >= 0, "some are negative");
  const Program program({x}, {{"z", scaled}, {"a", sum(scaled)}});
  const RemoteExecutable remote = Server(start().url, Served::token).compile(program);
  std::vector<float> numbers{-1, 2, 4};
  std::vector<float> z(3);
  const Results there = remote.run({{"x", numbers}, {"scale", 0.1F}, {"z", z}});
  const Results here = compile(program).run({{"x", numbers}, {"scale", 0.1F}});
  EXPECT_EQ(z, here["z"].to_vector<float>());
  EXPECT_EQ(there.outputs[1].second.to_vector<float>(), here["a"].to_vector<float>());
  EXPECT_THAT(there.warnings, ::testing::ElementsAre(HasSubstr("some are negative")));
  EXPECT_THAT([&] { remote.run({{"w", numbers}}); }, ThrowsMessage<InputError>(HasSubstr("unknown input 'w'")));
  server.reset();
  EXPECT_THAT([&] { remote.run({{"x", numbers}}); }, ThrowsMessage<RunError>(HasSubstr("cannot reach the server")));
}

TEST_F(Runs, AnEndlessOneEndsWithItsClient) {
  const std::string path = "/api/programs/" + start().store(endless) + "/call";
  const std::string body = R"({"arrays": [{"name": "x", "type": "float32", "shape": [1]}]})" + ("\n" + bytes_of({1}));
  Socket client(server->port);
  client.send(fmt::format("POST {} HTTP/1.1\r\nContent-Length: {}\r\n{}\r\n{}", path, body.size(), bearer, body));
  ASSERT_TRUE(eventually([&] { return metric(R"(workers{state="busy"})") == 1; }));
  client.reset();
  EXPECT_TRUE(comes_to_rest());
  const std::vector<int> ports = server->open_run(endless);
  Socket out(ports[1]);
  Socket(ports[0]).send(bytes_of({1}));
  ASSERT_TRUE(eventually([&] { return metric(R"(workers{state="busy"})") == 1; }));
  out.reset();
  EXPECT_TRUE(comes_to_rest());
  EXPECT_GE(metric("workers_lost_total"), 1);
}

TEST_F(Runs, ThePapersClientsWork) {
  start();
  for (const int leaf : {2, 4, 8}) {
    ASSERT_EQ(shell(as_client(fmt::format("'" CLIENTS "/client_fft' $WEFT_SERVER '" GRAPHS "/dft{0}.json' {0}", leaf))),
              0)
        << scratch.read("err");
    EXPECT_EQ(scratch.read("out"), "amplitude 3 at 440\namplitude 2 at 700001\n");
  }
  ASSERT_EQ(shell(as_client("'" CLIENTS "/client_compress' $WEFT_SERVER '" GRAPHS "/compress-steps.json'")), 0)
      << scratch.read("err");
  EXPECT_THAT(scratch.read("out"), ::testing::ContainsRegex("196608 bytes become 41984, .* (3[5-9]|4[0-9]) dB"));
}

}  // namespace
}  // namespace weft::testing
