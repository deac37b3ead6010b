// Who gets in, the limits, and the routes that do not run anything for long.
#include <regex>

#include "services/server/fixture.hpp"

namespace weft::testing {
namespace {

using ::testing::HasSubstr;
using Api = WithServer;

TEST_F(Api, EveryRouteThatIsDescribedExistsAndRefusesAMissingOrWrongToken) {
  const Json paths = start().api->ask("GET", "/api/openapi.json").at("paths");
  int routes = 0;
  for (const auto& [pattern, methods] : paths.items()) {
    const std::string path = std::regex_replace(pattern, std::regex(R"(\{\w+\})"), "0");
    for (const auto& [key, method] : {std::pair{"get", "GET"}, {"post", "POST"}, {"delete", "DELETE"}}) {
      const std::string request = fmt::format("{} {}", method, path);
      expect_error(http(request, "{}", ""), 401, "needs the server's token");
      EXPECT_EQ(http(request, "{}", "Authorization: Bearer token-for-test\r\n").status, 401);
      EXPECT_EQ(http(request, "{}").status != 405, methods.contains(key)) << request;
      if (!methods.contains(key)) continue;
      const std::string counter = fmt::format(R"(request_seconds_total{{route="{} {}"}})", method, pattern);
      EXPECT_TRUE(eventually([&] { return metric(counter) > 0; })) << counter;
      ++routes;
    }
  }
  EXPECT_EQ(routes, 27);
}

TEST_F(Api, TheLinkGivesABrowserACookieThatWorksOnlyFromTheServersOwnPages) {
  const std::string cookie = fmt::format("weft-{}={}", start().port, Served::token);
  EXPECT_THAT(http(fmt::format("GET /?token={}", Served::token), "", "").text,
              HasSubstr(cookie + "; Path=/; HttpOnly; SameSite=Strict"));
  expect_error(http("GET /?token=other", "", ""), 401, "not this server's");
  const std::string header = "Cookie: a=b; " + cookie + "\r\n";
  EXPECT_EQ(http("GET /api/health", "", header + "Origin: http://localhost\r\n").status, 200);
  expect_error(http("GET /api/health", "", header + "Origin: http://localhost:1\r\n"), 403, "may not use this server");
  expect_error(http("GET /api/health", "", header + "Host: localhost.example\r\n"), 403,
               "is not called 'localhost.example'");
  EXPECT_EQ(http("GET /../openapi.json", "", "").status, 401);
}

TEST_F(Api, AServerRefusesToStartUnsafelyOrOnAnothersState) {
  start();
  EXPECT_EQ(shell("weft serve --port 0 --state state"), 2);
  EXPECT_THAT(scratch.read("err"), HasSubstr("another server is using"));
  EXPECT_EQ(shell("weft serve --port 0 --state ."), 2);
  EXPECT_THAT(scratch.read("err"), HasSubstr("holds other files"));
  EXPECT_EQ(shell("weft serve --port 0 --state other --no-token --host 0.0.0.0"), 2);
  EXPECT_THAT(scratch.read("err"), HasSubstr("only on loopback"));
}

TEST_F(Api, TlsNeedsACertificateThatTheClientTrusts) {
  ASSERT_EQ(shell("openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out own.pem -subj /CN=localhost "
                  "-addext subjectAltName=DNS:localhost"),
            0);
  const std::string run = fmt::format("weft run copy x.npy --server https://localhost:{}",
                                      start({"--certificate", "own.pem", "--key", "key.pem"}).port);
  const Buffer x = save("x.npy", DType::float32, {100'000});
  expect_refusal(as_client(run), "certificate", 1);
  ASSERT_EQ(shell(as_client("WEFT_CA_FILE=own.pem " + run + " -o y.npy")), 0) << scratch.read("err");
  EXPECT_EQ(load("y.npy").to_vector<float>(), x.to_vector<float>());
}

TEST_F(Api, WhatIsPastALimitIsRefusedBeforeItIsRead) {
  start({"--upload-limit", "1M", "--disk-limit", "100K"});
  expect_error(http("POST /api/files?name=x.bin", "", bearer + "Content-Length: 5000000\r\n"), 413, "the limit is 1");
  expect_error(http("POST /api/check", "", bearer + "Content-Length: 500000000\r\n"), 413, "the limit is 64");
  const std::string file = server->upload("x.bin", std::string(60'000, 'x'));
  expect_error(http("POST /api/files?name=x.bin", std::string(60'000, 'x')), 507, "delete files or jobs");
  server->api->ask("DELETE", "/api/files/" + file);
  EXPECT_EQ(http("POST /api/files?name=x.bin", std::string(60'000, 'x')).status, 201);
  expect_error(http("POST /api/check", std::string(100'000, '[')), 400, "nested more than 64");
}

TEST_F(Api, AConnectionPastTheLimitIsTurnedAwayUntilIdleOnesExpire) {
  start({"--connections", "2", "--idle-limit", "2"});
  std::array held{Socket(server->port), Socket(server->port)};
  for (Socket& each : held) each.send("GET /api/health HTTP/1.1\r\n" + bearer + "\r\n").receive(1);
  expect_error({503, Socket(server->port).receive()}, 503, "its limit of 2 connections");
  EXPECT_TRUE(eventually([&] { return http("GET /api/health").status == 200; }));
}

TEST_F(Api, AFilesNameStaysTextAndOneThatIsCutShortIsNotKept) {
  const std::string id = start().upload("../../a\"\r\nb: c.n/py", "data");
  const Reply reply = http("GET /api/files/" + id);
  EXPECT_THAT(reply.text, HasSubstr("filename*=UTF-8''..%2F..%2Fa%22%0D%0Ab%3A%20c.n%2Fpy\r\n"));
  EXPECT_TRUE(reply.text.ends_with("\r\n\r\ndata"));
  EXPECT_EQ(scratch.read("state/files/" + id), "data");

  Socket cut(server->port);
  shutdown(cut.send("POST /api/files?name=x.bin HTTP/1.1\r\nContent-Length: 9\r\n" + bearer + "\r\nfour").descriptor(),
           SHUT_WR);
  EXPECT_THAT(cut.receive(), HasSubstr("cut short"));
  EXPECT_EQ(server->api->ask("GET", "/api/files").size(), 1);
}

TEST_F(Api, AProgramHasOneIdHoweverItIsSent) {
  const std::string id = start().store(doubling);
  const std::string part =
      "--cut\r\nContent-Disposition: form-data; name=data; filename=g\r\n\r\n" + doubling.dump(2) + "\r\n--cut--\r\n";
  EXPECT_THAT(http("POST /programs", part, bearer + "Content-Type: multipart/form-data; boundary=cut\r\n").text,
              HasSubstr(id));
  EXPECT_EQ(server->api->ask("GET", "/api/programs/" + id), doubling);
  server->api->ask("DELETE", "/api/programs/" + id);
  expect_error(http("GET /api/programs/" + id), 404, "no stored program");
}

TEST_F(Api, ACheckGivesEachFaultItsPlace) {
  const Json found = start().api->ask("POST", "/api/check", {{"program", graph_of("y[i] = nowhere;\n  elsewhere;")}});
  ASSERT_EQ(found.at("diagnostics").size(), 2);
  EXPECT_EQ(found["diagnostics"][1],
            Json({{"node", 0},
                  {"part", "body"},
                  {"line", 3},
                  {"column", 3},
                  {"message", "body, line 3, column 3: use of undeclared identifier 'elsewhere'"}}));
  Json mistyped = doubling;
  mistyped["kernels"]["k"]["io"]["x"]["data"] = "flot";
  EXPECT_EQ(server->api->ask("POST", "/api/check", {{"program", mistyped}})["diagnostics"][0]["pointer"],
            "/kernels/k/io/x/data");
  EXPECT_EQ(server->api->ask("POST", "/api/check", {{"program", "denoise"}})["outputs"][0]["name"], "denoised");
}

TEST_F(Api, APreviewKeepsThePeaksAndNeedsOnlyTheNodesBeforeIt) {
  std::vector<float> x(100'000, 1);
  x[31'415] = 50;
  x[77'777] = -20;
  Json graph = doubling;
  graph["nodes"].push_back({{"id", 1}, {"use", "no such program"}});
  Json request{{"program", graph}, {"point", {0, "y"}}, {"size", 100}};
  request["inputs"].push_back({{"port", "0.x"}, {"file", start().upload("x.bin", bytes_of(x))}});
  const Json line = server->api->ask("POST", "/api/preview", request);
  ASSERT_LE(line.at("y").size(), 200);
  const std::vector<double> y = line["y"];
  EXPECT_EQ(line["x"][std::ranges::find(y, 100) - y.begin()], 31'415);
  EXPECT_EQ(line["x"][std::ranges::find(y, -40) - y.begin()], 77'777);
  request.update({{"from", 31'415}, {"to", 31'416}});
  EXPECT_EQ(server->api->ask("POST", "/api/preview", request)["y"], Json({2, 100, 2, 2}));
}

TEST_F(Api, AnExplanationTellsWhichNodesShareAKernel) {
  Json graph = doubling;
  graph["nodes"].push_back({{"id", 1}, {"kernel", "k"}});
  graph["nodes"].push_back({{"id", 2}, {"use", "denoise"}});
  graph["arrows"] = {{{"output", {0, "y"}}, {"input", {1, "x"}}}, {{"output", {1, "y"}}, {"input", {2, "signal"}}}};
  EXPECT_EQ(start().api->ask("POST", "/api/explain", {{"program", graph}})["fused"], Json::parse("[[0, 1]]"));
}

TEST_F(Api, AnExplanationCanBeVerilog) {
  const Json reply = start().api->ask("POST", "/api/explain", {{"program", doubling}, {"emit", "verilog"}});
  EXPECT_THAT(reply["text"].get<std::string>(), ::testing::HasSubstr("module k0 ("));
}

}  // namespace
}  // namespace weft::testing
