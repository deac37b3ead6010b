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

/// Threads may share it. The status 400 is an InputError, as are 404, 409 and 413, and any other failure a RunError.
class Connection {
 public:
  struct Request {
    std::string method;
    std::string path;
    std::string type = "application/json";
    std::istream* body = nullptr;
    std::uint64_t length = 0;
  };

  /// With no token, that of WEFT_TOKEN. WEFT_CA_FILE names a certificate to trust beside the system's.
  Connection(const std::string& url, const std::string& token);
  ~Connection();

  /// Gives the reply to `take` as it comes: in lines if it is of events, or else in blocks.
  void send(const Request& request, const std::function<void(std::string_view)>& take);
  std::string send(const std::string& method, const std::string& path, const std::string& type,
                   const std::string& body);
  /// Null for an empty reply.
  Json ask(const std::string& method, const std::string& path, const Json& body = {});

 private:
  using Session = std::unique_ptr<Poco::Net::HTTPClientSession>;

  Session take_session();
  void exchange(Session session, const Request& request, const std::function<void(std::string_view)>& take);

  std::string url_;
  std::string token_;
  std::mutex mutex_;
  std::vector<Session> idle_;
};

/// As one part of a path or of a query.
std::string url_encoded(const std::string& text);

}  // namespace weft::client
