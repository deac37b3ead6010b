// Requests to one server, over connections that are kept open.
#pragma once

#include <functional>
#include <iosfwd>
#include <mutex>

#include "services/client/json.hpp"

namespace Poco::Net {
class HTTPClientSession;
}

namespace weft::client {

/// Thread-safe. HTTP statuses 400, 404, 409 and 413 throw InputError, and any other failure throws RunError.
class Connection {
 public:
  struct Request {
    std::string method;
    std::string path;
    std::string type = "application/json";
    std::istream* body = nullptr;
    std::uint64_t length = 0;
  };

  /// An empty `token` falls back to the URL's, then to WEFT_TOKEN. WEFT_CA_FILE names an extra certificate to trust.
  Connection(const std::string& url, const std::string& token);
  ~Connection();

  /// Passes the reply to `take` as it arrives: by lines for server-sent events, and otherwise in blocks.
  void send(const Request& request, const std::function<void(std::string_view)>& take);
  std::string send(const std::string& method, const std::string& path, const std::string& type,
                   const std::string& body);
  /// Sends and receives JSON. Returns null for an empty reply.
  Json ask(const std::string& method, const std::string& path, const Json& body = {});

 private:
  using Session = std::unique_ptr<Poco::Net::HTTPClientSession>;

  Session take_session();
  void exchange(Session session, const Request& request, const std::function<void(std::string_view)>& take);

  std::string url_;
  std::string prefix_;  // The URL's path, under which a proxy offers the server.
  std::string token_;
  std::mutex mutex_;
  std::vector<Session> idle_;
};

/// Percent-encodes one component of a path or a query.
std::string url_encoded(const std::string& text);

}  // namespace weft::client
