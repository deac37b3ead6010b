// A server for each test.
#pragma once

#include "services/command/command.hpp"
#include "support/served.hpp"

namespace weft::testing {

class WithServer : public Command {
 protected:
  struct Reply {
    int status;
    std::string text;  // With the headers.
  };

  Served& start(const std::vector<std::string>& options = {}) { return server.emplace(scratch.folder(), options); }

  /// The headers are whole lines.
  Reply http(const std::string& request, const std::string& body = "", std::string headers = bearer) {
    if (headers.find("Host:") == std::string::npos) headers += "Host: localhost\r\n";
    if (headers.find("Content-Length:") == std::string::npos)
      headers += fmt::format("Content-Length: {}\r\n", body.size());
    const std::string text =
        Socket(server->port).send(request + " HTTP/1.1\r\nConnection: close\r\n" + headers + "\r\n" + body).receive();
    return {text.size() > 12 ? std::stoi(text.substr(9, 3)) : 0, text};
  }

  void expect_error(const Reply& reply, int status, const std::string& saying) const {
    EXPECT_EQ(reply.status, status) << reply.text;
    EXPECT_THAT(Json::parse(reply.text.substr(reply.text.find("\r\n\r\n"))).value("error", ""),
                ::testing::HasSubstr(saying));
  }

  double metric(const std::string& name) {
    const std::string text = server->api->send("GET", "/api/metrics", "", "");
    const std::size_t at = text.find("\nweft_" + name + " ");
    return at != std::string::npos ? std::stod(text.substr(at + name.size() + 7)) : -1;
  }

  /// A line for `shell` that begins with the command, and knows the server.
  std::string as_client(const std::string& words) const {
    return fmt::format("export WEFT_TOKEN={} WEFT_SERVER={}; {}", Served::token, server->url, words);
  }

  static inline const std::string bearer = fmt::format("Authorization: Bearer {}\r\n", Served::token);
  const Json doubling = graph_of("y[i] = 2 * x[i];");
  const Json endless = graph_of("float v = x[i]; while (v > 0) v = v * 0.5f + 1; y[i] = v;");
  const Json out_of_bounds = graph_of("y[i + 100000000000L * (long)x[i]] = 1;");
  std::optional<Served> server;
};

}  // namespace weft::testing
