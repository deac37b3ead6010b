// One HTTP request and its reply.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <iosfwd>

#include "services/client/json.hpp"
#include "services/server/peer_user.hpp"

namespace Poco::Net {
class HTTPServerRequest;
class HTTPServerResponse;
}  // namespace Poco::Net

namespace weft::server {

using client::Json;

class Call {
 public:
  /// Of a body that is not a file or arrays.
  static constexpr std::size_t max_text = 64 << 20;

  Call(Poco::Net::HTTPServerRequest& request, Poco::Net::HTTPServerResponse& response);

  const std::string& method() const;
  std::string path() const;
  /// All the values of a name in the query, and the last one, or else nothing.
  std::vector<std::string> queries(const std::string& name) const;
  std::string query(const std::string& name) const;
  /// Empty if there is none.
  std::string header(const std::string& name) const;
  std::string cookie(const std::string& name) const;
  std::string own_address() const;
  std::string peer_address() const;
  /// Where the client is on this machine.
  std::optional<uid_t> peer_user() const { return peer_user_of(descriptor()); }
  bool is_secure() const;
  bool has_hung_up() const;

  /// The body's. One that does not tell it is the status 411, and one over the limit 413.
  std::uint64_t length(std::uint64_t limit) const;
  /// Gives the body in blocks, and throws if it is cut short.
  void read(const std::function<void(std::string_view)>& take);
  std::string body(std::size_t limit = max_text);
  /// The body, which must be an object.
  Json json();
  /// The field of a form in either encoding, or else the whole body.
  std::string form_field(const std::string& name);

  void set_header(const std::string& name, const std::string& value);
  void reply(int status, const Json& json = {});
  void reply(int status, const std::string& type, std::string_view body);
  /// With the next `bytes` of the stream.
  void reply(int status, const std::string& type, std::istream& body, std::uint64_t bytes);
  /// Sends the next part of a reply of unknown length, at once. Throws RunError if the client has gone, or neither
  /// reads nor sends. One thread may do this while another reads the body.
  void stream(const std::string& type, std::string_view part);

  /// Replies with the error, or if a reply has begun, resets the connection, so that it cannot pass for a whole one.
  void fail_with(int status, const Json& error);
  /// Ends any wait for the body.
  void stop_reading();
  int status() const;

 private:
  int descriptor() const;
  void read_chunks(const std::function<void(std::string_view)>& take);
  void linger() const;

  Poco::Net::HTTPServerRequest& request_;
  Poco::Net::HTTPServerResponse& response_;
  std::chrono::milliseconds timeout_;
  std::atomic<bool> has_read_ = false;
  std::atomic<std::uint64_t> received_ = 0;
  std::ostream* out_ = nullptr;
};

}  // namespace weft::server
