#include "services/server/serve.hpp"

#include <Poco/Net/HTTPRequestHandler.h>
#include <Poco/Net/HTTPRequestHandlerFactory.h>
#include <Poco/Net/HTTPServer.h>
#include <Poco/Net/SecureServerSocket.h>
#include <Poco/ThreadPool.h>
#include <sys/resource.h>

#include <csignal>

#include "base/environment.hpp"
#include "base/memory.hpp"
#include "base/timed.hpp"
#include "services/server/errors.hpp"
#include "services/server/log.hpp"
#include "services/server/routes/routes.hpp"

namespace weft::server {
namespace {

using namespace Poco::Net;
namespace fs = std::filesystem;

constexpr int backlog = 512;

// The HTTP status and the message for the current exception.
std::pair<int, std::string> describe_error() {
  try {
    throw;
  } catch (const HttpError& error) {
    return {error.status, error.what()};
  } catch (const InputError& error) {
    return {400, error.what()};
  } catch (const Cancelled&) {
    return {503, "the request was cancelled, or the server is stopping"};
  } catch (const Json::exception& error) {
    return {400, client::describe_schema_error(error)};
  } catch (const Poco::Exception& error) {
    return {400, "the request cannot be read: " + error.displayText()};
  } catch (const std::exception& error) {
    return {500, error.what()};
  }
}

class Handler final : public HTTPRequestHandler {
 public:
  explicit Handler(Services& services) : services_(services) {}

  void handleRequest(HTTPServerRequest& request, HTTPServerResponse& response) override {
    Call call(request, response);
    std::string route = "other";
    double seconds = 0;
    try {
      timed(seconds, [&] { answer(services_, call, route); });
    } catch (const std::exception&) {
      const auto [status, message] = describe_error();
      if (status == 500) log(fmt::format("{}: {}", route, message));
      if (status == 401) call.set_header("WWW-Authenticate", "Bearer");
      call.fail_with(status, {{"error", message}});
    }
    services_.counts.add(route, call.status(), seconds);
  }

 private:
  Services& services_;
};

struct Factory final : HTTPRequestHandlerFactory {
  explicit Factory(Services& all) : services(all) {}
  HTTPRequestHandler* createRequestHandler(const HTTPServerRequest& /*request*/) override {
    return new Handler(services);
  }
  Services& services;
};

// Each connection has a thread, so one past the limit is turned away at once.
struct ConnectionLimiter final : TCPServerConnectionFilter {
  ConnectionLimiter(const TCPServer& of, int most) : server(of), limit(most) {}

  bool accept(const StreamSocket& socket) override {
    if (server.currentConnections() + server.queuedConnections() < limit) return true;
    const std::string body = fmt::format(R"({{"error":"the server has its limit of {} connections"}})", limit);
    const std::string reply = fmt::format(
        "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: "
        "{}\r\n\r\n{}",
        body.size(), body);
    if (!socket.secure()) workers::send_all(socket.impl()->sockfd(), std::as_bytes(std::span(reply)));
    return false;
  }

  const TCPServer& server;
  int limit;
};

ServerSocket listen_on(const Settings& settings) try {
  ServerSocket socket;
  if (!settings.certificate.empty()) {
    Context::Ptr context(
        new Context(Context::TLS_SERVER_USE, settings.key, settings.certificate, "", Context::VERIFY_NONE));
    context->requireMinimumProtocol(Context::PROTO_TLSV1_2);
    socket = SecureServerSocket(context);
  }
  socket.bind({settings.host, static_cast<std::uint16_t>(settings.port)}, true, false);
  socket.listen(backlog);
  return socket;
} catch (const Poco::Exception& error) {
  fail("cannot listen on {} port {}: {}", settings.host, settings.port, error.displayText());
}

void complete(Settings& settings) {
  if (settings.state.empty()) {
    const std::optional<std::string> home = environment("HOME");
    if (!home && !environment("XDG_STATE_HOME")) refuse("HOME is not set, so name a folder with --state");
    settings.state = fs::path(environment("XDG_STATE_HOME").value_or(home.value_or("") + "/.local/state")) / "weft";
  }
  settings.state = fs::absolute(settings.state).lexically_normal();
  if (settings.worker_memory == 0) settings.worker_memory = spare_memory();
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

}  // namespace

void serve(Settings settings) {
  sigset_t endings;
  sigemptyset(&endings);
  sigaddset(&endings, SIGINT);
  sigaddset(&endings, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  complete(settings);

  const ServerSocket socket = listen_on(settings);
  const SocketAddress address = socket.address();
  refuse_exposure(settings, address.host().isLoopback());
  Services services(settings, address.host().isLoopback(), address.port());
  const Poco::Timespan idle(static_cast<std::int64_t>(settings.idle_seconds * 1e6));
  HTTPServerParams::Ptr parameters(new HTTPServerParams);
  parameters->setMaxThreads(settings.connections);
  parameters->setMaxQueued(settings.connections);
  parameters->setTimeout(idle);
  parameters->setKeepAliveTimeout(idle);
  parameters->setThreadIdleTime(Poco::Timespan(1, 0));
  Poco::ThreadPool threads(1, settings.connections + 1);
  HTTPServer server(new Factory(services), threads, socket, parameters);
  server.setConnectionFilter(new ConnectionLimiter(server, settings.connections));
  server.start();

  fmt::print("Weft is serving at {}://{}/{}\n", socket.secure() ? "https" : "http", address.toString(),
             services.gate.invitation());
  if (!settings.public_url.empty())
    fmt::print("Through its proxy, it is at {}{}\n", services.gate.public_url(), services.gate.invitation());
  std::fflush(stdout);
  int number = 0;
  sigwait(&endings, &number);
  services.stop.request_stop();
  server.stopAll(true);
  threads.joinAll();
}

}  // namespace weft::server
