// Who gets in, the limits, and the routes that do not run anything for long.
#include <sys/fsuid.h>

#include <regex>

#include "services/server/fixture.hpp"

namespace weft::testing {
namespace {

using ::testing::HasSubstr;

class Api : public WithServer {
 protected:
  static std::string header_in(const std::string& reply, const std::string& name) {
    const std::size_t start = reply.find("\r\n" + name + ": ") + name.size() + 4;
    return reply.substr(start, reply.find('\r', start) - start);
  }

  std::string cookie_from_link() {
    const std::string cookie = header_in(http(fmt::format("GET /?token={}", Served::token), "", "").text, "Set-Cookie");
    EXPECT_THAT(cookie, HasSubstr("; HttpOnly; SameSite=Strict"));
    return cookie.substr(0, cookie.find(';'));
  }
};

TEST_F(Api, EveryRouteThatIsDescribedExistsAndRefusesAMissingOrWrongToken) {
  const Json paths = start().api->ask("GET", "/api/openapi.json").at("paths");
  int routes = 0;
  for (const auto& [pattern, methods] : paths.items()) {
    const std::string path = std::regex_replace(pattern, std::regex(R"(\{\w+\})"), "0");
    for (const auto& [key, method] :
         {std::pair{"get", "GET"}, {"post", "POST"}, {"put", "PUT"}, {"delete", "DELETE"}}) {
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
  EXPECT_EQ(routes, 34);
}

TEST_F(Api, TheLinkGivesABrowserACookieThatWorksOnlyFromTheServersOwnPages) {
  start();
  const std::string cookie = cookie_from_link();
  EXPECT_THAT(cookie, Not(HasSubstr(Served::token)));
  const Reply wrong = http("GET /?token=other", "", "");
  EXPECT_EQ(wrong.status, 401);
  EXPECT_THAT(wrong.text, HasSubstr("<!doctype html>"));
  const std::string header = "Cookie: a=b; " + cookie + "\r\n";
  EXPECT_EQ(http("GET /api/health", "", header + "Origin: http://localhost\r\n").status, 200);
  expect_error(http("GET /api/health", "", header + "Origin: http://localhost:1\r\n"), 403, "may not use this server");
  expect_error(http("GET /api/health", "", header + "Host: localhost.example\r\n"), 403,
               "is not called 'localhost.example'");
  EXPECT_EQ(http("GET /../openapi.json", "", "").status, 401);
  EXPECT_EQ(http("GET /api/health", "", header + "Sec-Fetch-Site: same-site\r\n").status, 401);
  EXPECT_EQ(http("GET /api/health", "", header + "X-Forwarded-For: 192.0.2.1\r\n").status, 401);
  EXPECT_EQ(http("GET /api/health", "", "Authorization: Bearer " + cookie.substr(cookie.find('=') + 1) + "\r\n").status,
            401);
}

TEST_F(Api, ACookieIsOfNoUseToAnotherUserOfTheMachine) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can make a socket as another user";
  start();
  const std::string header = "Cookie: " + cookie_from_link() + "\r\n";
  setfsuid(65534);
  const int status = http("GET /api/health", "", header).status;
  setfsuid(0);
  EXPECT_EQ(status, 401);
}

TEST_F(Api, ItsOwnTokenOutlivesARestartInAFileThatOnlyItsOwnerReads) {
  const auto link = [&] {
    shell("rm -f line; mkfifo line; env -u WEFT_TOKEN '" WEFT_COMMAND
          "' serve --port 0 --state state >line & head -1 line; kill $!; wait");
    const std::string line = scratch.read("out");
    return line.substr(line.find("?token=") + std::string("?token=").size());
  };
  const std::string first = link();
  EXPECT_EQ(first, scratch.read("state/token"));
  EXPECT_EQ(status(scratch / "state/token").permissions(),
            std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  EXPECT_EQ(link(), first);
  permissions(scratch / "state/token", std::filesystem::perms::others_read, std::filesystem::perm_options::add);
  EXPECT_NE(link(), first);
}

TEST_F(Api, WhatIsStoredHasATagAndRanges) {
  const std::string file = "/api/files/" + start().upload("x.bin", "0123456789");
  for (const std::string& path : {file, "/api/programs/" + server->store(doubling)}) {
    const std::string whole = http("GET " + path).text;
    const std::string tag = header_in(whole, "ETag");
    EXPECT_EQ(header_in(http("HEAD " + path).text, "ETag"), tag);
    const Reply same = http("GET " + path, "", fmt::format("{}If-None-Match: \"other\", {}\r\n", bearer, tag));
    EXPECT_EQ(same.status, 304);
    EXPECT_TRUE(same.text.ends_with("\r\n\r\n"));
    EXPECT_EQ(http("GET " + path, "", fmt::format("{}Range: bytes=1-\r\nIf-Range: {}\r\n", bearer, tag)).status, 206);
    EXPECT_EQ(http("GET " + path, "", bearer + "Range: bytes=1-\r\nIf-Range: \"other\"\r\n").status, 200);
  }
  for (const auto& [range, bytes, told] : {std::array<std::string, 3>{"2-4", "234", "2-4"},
                                           {"7-", "789", "7-9"},
                                           {"-2", "89", "8-9"},
                                           {"8-99", "89", "8-9"}}) {
    const std::string text = http("GET " + file, "", fmt::format("{}Range: bytes={}\r\n", bearer, range)).text;
    EXPECT_TRUE(text.ends_with("\r\n\r\n" + bytes)) << text;
    EXPECT_EQ(header_in(text, "Content-Range"), "bytes " + told + "/10");
  }
  expect_error(http("GET " + file, "", bearer + "Range: bytes=10-\r\n"), 416, "outside the 10 bytes");
}

TEST_F(Api, ASavedGraphKeepsItsRevisionsAndItsFiles) {
  const std::string file = start({"--keep", "1"}).upload("x.bin", "data");
  const Json inputs = Json::array({{{"port", "0.x"}, {"file", file}}});
  const auto save = [&](const std::string& text, int base, bool amends = false) {
    return http("PUT /api/graphs/mine", Json({{"name", "a"},
                                              {"graph", text},
                                              {"inputs", base == 0 ? inputs : Json::array()},
                                              {"base", base},
                                              {"amends", amends}})
                                            .dump());
  };
  EXPECT_EQ(save("first", 0).status, 200);
  EXPECT_EQ(save("first", 0).status, 200);
  expect_error(save("another tab's", 0), 409, "saved from elsewhere");
  save("second", 1);
  save("third", 2, true);
  EXPECT_EQ(server->api->ask("GET", "/api/graphs/mine")["graph"], "third");
  EXPECT_EQ(server->api->ask("GET", "/api/graphs/mine/revisions").size(), 2);
  EXPECT_EQ(server->api->ask("GET", "/api/graphs/mine/revisions/1")["inputs"], inputs);
  expect_error(http("DELETE /api/files/" + file), 409, "belongs to a saved graph");
  server->upload("loose.bin", "data");
  EXPECT_TRUE(eventually([&] { return server->api->ask("GET", "/api/files").size() == 1; }));
  EXPECT_EQ(server->api->ask("GET", "/api/files")[0]["id"], file);
  server->api->ask("DELETE", "/api/graphs/mine");
  EXPECT_EQ(server->api->ask("GET", "/api/graphs"), Json::array());
}

TEST_F(Api, AServerRefusesToStartUnsafelyOrOnAnothersState) {
  start();
  EXPECT_EQ(shell("weft serve --port 0 --state state"), 2);
  EXPECT_THAT(scratch.read("err"), HasSubstr("another server is using"));
  EXPECT_EQ(shell("weft serve --port 0 --state ."), 2);
  EXPECT_THAT(scratch.read("err"), HasSubstr("holds other files"));
  EXPECT_EQ(shell("weft serve --port 0 --state other --no-token --host 0.0.0.0"), 2);
  EXPECT_THAT(scratch.read("err"), HasSubstr("only on loopback"));
  EXPECT_EQ(shell("weft serve --port 0 --state other --host 0.0.0.0"), 2);
  EXPECT_THAT(scratch.read("err"), HasSubstr("the token would cross the network in the clear"));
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
  const Json found =
      start().api->ask("POST", "/api/check", {{"program", graph_of("y[i] = nowhere;\n/*é*/ elsewhere;")}});
  ASSERT_EQ(found.at("diagnostics").size(), 2);
  EXPECT_EQ(found["diagnostics"][1],
            Json({{"node", 0},
                  {"part", "body"},
                  {"line", 3},
                  {"column", 7},
                  {"message", "body, line 3, column 7: use of undeclared identifier 'elsewhere'"}}));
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
  graph["nodes"].push_back({{"id", 2}, {"use", "sum"}});
  graph["nodes"].push_back({{"id", 3}, {"use", "absolute"}});
  for (const int id : {0, 1, 2}) graph["arrows"].push_back({{"output", {id, "y"}}, {"input", {id + 1, "x"}}});
  EXPECT_EQ(start().api->ask("POST", "/api/explain", {{"program", graph}})["fused"], Json::parse("[[0, 1, 2]]"));
}

TEST_F(Api, AnExplanationCanBeVerilog) {
  const Json reply = start().api->ask("POST", "/api/explain", {{"program", doubling}, {"emit", "verilog"}});
  EXPECT_THAT(reply["text"].get<std::string>(), ::testing::HasSubstr("module top_k0 #("));
}

}  // namespace
}  // namespace weft::testing
