// Each socket has a thread. Inputs go straight into a Stream, and outputs through a spool, so that a client which reads
// late does not hold the run up.
#include <Poco/Net/SocketAddress.h>
#include <poll.h>

#include <condition_variable>
#include <ranges>
#include <thread>

#include "base/errors.hpp"
#include "base/spool.hpp"
#include "base/text.hpp"
#include "services/server/peer_user.hpp"
#include "services/server/work/orders.hpp"
#include "weft/job.hpp"

namespace weft::server {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds stream_watch_interval{50};
constexpr std::chrono::seconds time_to_stop{3};
constexpr std::size_t stream_block_size = 1 << 20;
// When a client falls this far behind, the run pauses briefly for it, and then spools on, to the disk if need be.
constexpr std::uint64_t max_backlog = 4 << 20;
constexpr std::size_t outlet_memory = 16 << 20;
constexpr std::int64_t unknown_length = std::int64_t{1} << 40;

// What the threads of one run share.
class Session {
 public:
  explicit Session(const Json& order) : peer_(order.value("peer", "")), idle_(order.at("idle_seconds").get<double>()) {
    if (order.contains("peer_user")) peer_user_ = order["peer_user"].get<uid_t>();
  }

  std::stop_token stop() const { return stop_.get_token(); }
  void touch() { touched_ = Clock::now(); }

  // The first error stops the other threads, and becomes the run's error.
  template <class Action>
  void guard(const Action& action) {
    try {
      action();
    } catch (const std::exception&) {
      if (stop_.request_stop()) error_ = std::current_exception();
    }
  }
  void throw_any_error() const {
    if (error_) std::rethrow_exception(error_);
  }

  // Waits for the socket, or gives false once `gives_up` holds. The idle timeout restarts on activity at any socket of
  // the run.
  bool await(const Descriptor& socket, short events, const std::function<bool()>& gives_up = {}) const {
    const Clock::time_point start = Clock::now();
    for (pollfd watched{socket.get(), events}; poll(&watched, 1, stream_watch_interval.count()) <= 0;) {
      if (stop_.stop_requested()) throw Cancelled();
      if (gives_up && gives_up()) return false;
      if (Clock::now() - std::max(start, touched_.load()) > idle_)
        fail("the client has been idle for {} s", idle_.count());
    }
    return true;
  }

  // These replace a listening socket by the peer's connection, and reset others. Without `waits`, false means none yet.
  bool connect_output(Descriptor& socket, bool waits) {
    while (!peer_.empty()) {
      if (pollfd watched{socket.get(), POLLIN}; !waits && poll(&watched, 1, 0) <= 0) return false;
      await(socket, POLLIN);
      if (auto [connection, is_known] = accept_from_peer(socket); is_known) {
        socket = std::move(connection);
        break;
      }
    }
    return has_reader_ = true;
  }

  // The kernel does not tell whose a connection was once its sender has closed it. Such a one is taken only when the
  // peer has come for the results, and has made no other.
  void connect_input(Descriptor& socket) {
    Descriptor anonymous;
    while (!peer_.empty() && await(socket, POLLIN, [&] { return anonymous && has_reader_; })) {
      auto [connection, is_known] = accept_from_peer(socket);
      if (is_known) {
        socket = std::move(connection);
        return;
      }
      if (connection && anonymous) fail("two connections have come for one input, and one may be another user's");
      if (connection) anonymous = std::move(connection);
    }
    if (anonymous) socket = std::move(anonymous);
  }

 private:
  // The connection unless it is surely another's, and whether it is surely the peer's.
  std::pair<Descriptor, bool> accept_from_peer(const Descriptor& listener) {
    sockaddr_storage from{};
    socklen_t length = sizeof from;
    Descriptor connection(accept4(listener.get(), reinterpret_cast<sockaddr*>(&from), &length, SOCK_CLOEXEC));
    if (!connection) fail("cannot take a connection: {}", describe_errno(errno));
    const bool is_from_peer =
        Poco::Net::SocketAddress(reinterpret_cast<sockaddr*>(&from), length).host() == Poco::Net::IPAddress(peer_);
    const std::optional<uid_t> user = peer_user_of(connection.get());
    if (!is_from_peer || (peer_user_ && user && *user != *peer_user_)) return {Descriptor(), false};
    touch();
    return {std::move(connection), !peer_user_ || user};
  }

  std::atomic<bool> has_reader_ = false;
  std::string peer_;
  std::optional<uid_t> peer_user_;
  std::chrono::duration<double> idle_;
  std::atomic<Clock::time_point> touched_ = Clock::now();
  std::stop_source stop_;
  std::exception_ptr error_;
};

void close_gracefully(Descriptor& socket) {
  const linger usual{};
  setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &usual, sizeof usual);
  socket = Descriptor();
}

void feed(Session& session, Descriptor& socket, Stream& stream, const catalog::Port& port) {
  session.connect_input(socket);
  const Buffer block(DType::uint8, {stream_block_size});
  std::byte* const bytes = block.mutable_data();
  for (std::size_t held = 0;;) {
    const ssize_t count = recv(socket.get(), bytes + held, stream_block_size - held, MSG_DONTWAIT);
    if (count < 0 && errno != EAGAIN) fail("the connection for {} is lost: {}", port.name, describe_errno(errno));
    if (count == 0 && held > 0) refuse("the input {} ends in the middle of a number", port.name);
    if (count == 0) return close_gracefully(socket);
    if (count < 0) {
      session.await(socket, POLLIN);
      continue;
    }
    held += count;
    const std::size_t whole = held - held % size_of(port.type);
    stream.push(port.name, Buffer::view(port.type, {static_cast<std::int64_t>(whole / size_of(port.type))},
                                        static_cast<void*>(bytes)));
    std::memmove(bytes, bytes + whole, held -= whole);
    session.touch();
  }
}

class Outlet {
 public:
  Outlet(Session& session, Descriptor& socket) : session_(session), socket_(socket) {}

  void put(const Buffer& rows) {
    for (std::size_t at = send_at_once(rows); at < rows.byte_size(); at += stream_block_size) {
      spool_.append({rows.data() + at, std::min(stream_block_size, rows.byte_size() - at)});
      session_.touch();
      std::unique_lock lock(mutex_);
      changed_.notify_all();
      const auto keeps_up = [&] { return spool_.size() - sent_ < max_backlog; };
      is_late_ = is_late_ ? !keeps_up() : !changed_.wait_for(lock, stream_watch_interval, keeps_up);
    }
  }

  void end() {
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
    changed_.notify_all();
  }

  // Waits for the client to connect only once there is output, so that the idle timeout does not count compute time.
  void drain() {
    bool has_more = await_more();
    is_connected_ = is_connected_ || session_.connect_output(socket_, true);
    for (std::vector<std::byte> spare; has_more; has_more = await_more()) {
      const std::span<const std::byte> bytes = spool_.peek(sent_, spare);
      const ssize_t count = send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      if (count < 0 && errno != EAGAIN) fail("an output's connection is lost: {}", describe_errno(errno));
      if (count < 0) {
        session_.await(socket_, POLLOUT);
        continue;
      }
      session_.touch();
      const std::lock_guard lock(mutex_);
      spool_.discard(sent_ += count);
      changed_.notify_all();
    }
    close_gracefully(socket_);
  }

 private:
  // If nothing is queued, bypasses the spool while the client keeps up. Returns the bytes sent; `drain` reports errors.
  std::size_t send_at_once(const Buffer& rows) {
    if (const std::lock_guard lock(mutex_); !is_connected_ || spool_.size() > sent_) return 0;
    std::size_t at = 0;
    for (pollfd watched{socket_.get(), POLLOUT};
         at < rows.byte_size() && poll(&watched, 1, stream_watch_interval.count()) > 0; session_.touch()) {
      const ssize_t count = send(socket_.get(), rows.data() + at, rows.byte_size() - at, MSG_DONTWAIT | MSG_NOSIGNAL);
      if (count < 0) break;
      at += count;
    }
    return at;
  }

  bool await_more() {
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, session_.stop(), stream_watch_interval,
                              [&] { return has_ended_ || spool_.size() > sent_; })) {
      if (session_.stop().stop_requested()) throw Cancelled();
      is_connected_ = is_connected_ || session_.connect_output(socket_, false);
      if (pollfd watched{socket_.get(), 0}; is_connected_ && poll(&watched, 1, 0) > 0)
        fail("an output's connection is lost");
    }
    return spool_.size() > sent_;
  }

  Session& session_;
  Descriptor& socket_;
  Spool spool_{outlet_memory};
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::uint64_t sent_ = 0;
  std::atomic<bool> is_connected_ = false;
  bool is_late_ = false;
  bool has_ended_ = false;
};

// A running kernel cannot be interrupted, so this watchdog exits the process if a failed run does not stop in time.
std::jthread end_if_stuck(const std::stop_token& failed) {
  return std::jthread([failed](const std::stop_token& ended) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    for (std::chrono::milliseconds waited{}; !ended.stop_requested();
         never.wait_for(lock, ended, stream_watch_interval, [] { return false; })) {
      if (failed.stop_requested()) waited += stream_watch_interval;
      if (waited > time_to_stop) std::_Exit(EXIT_FAILURE);
    }
  });
}

// The axes after the first, which must be known for packed elements to be taken as rows.
Extents row_of(const catalog::Port& port) {
  if (port.width > 1) return {port.width};
  if (port.shapes.empty()) return {};
  for (const std::vector<catalog::Axis>& axes : port.shapes) {
    Extents row;
    for (const catalog::Axis& axis : axes | std::views::drop(1)) row.push_back(axis.required.value_or(0));
    if (!axes.empty() && std::ranges::count(row, 0) == 0) return row;
  }
  refuse("the input {} needs a shape, which packed elements do not have; use a call or a job", port.name);
}

}  // namespace

void stream(ProgramCache& cache, const Bundle& order, std::vector<Descriptor> sockets) {
  const std::vector<std::string> settings = order.head.at("settings");
  const catalog::Entry entry = cache.entry(order.head.at("program"), settings);
  const std::map<std::size_t, Buffer> constants = arrays_by_port(entry, order);
  if (sockets.size() + constants.size() != entry.inputs.size() + entry.outputs.size() ||
      (!order.head.contains("peer") && entry.inputs.size() != 1))
    refuse("a stream over HTTP needs a program of one input and one output");
  std::vector<catalog::InputType> types;
  std::map<std::string, Extents> pushed;
  for (const catalog::Port& port : entry.inputs) {
    const bool is_pushed = !constants.contains(types.size());
    Extents extents = is_pushed ? pushed[port.name] = row_of(port) : constants.at(types.size()).extents();
    if (is_pushed) extents.insert(extents.begin(), unknown_length);
    types.push_back({port.type, extents, port.name});
  }
  catalog::Instance instance = catalog::instantiate(entry, types, {entry.parameters, settings});
  for (const auto& [port, elements] : constants) instance.parameters.emplace_back(entry.inputs[port].name, elements);
  cache.note(instance.program);

  Session session(order.head);
  const std::jthread watchdog = end_if_stuck(session.stop());
  std::deque<Outlet> outlets;
  Streams ports;
  for (const catalog::Port& port : entry.outputs)
    ports.sinks[port.name] =
        std::bind_front(&Outlet::put, &outlets.emplace_back(session, sockets[pushed.size() + outlets.size()]));
  const Job job(instance.program, {.devices = cache.devices(order.head), .stop = session.stop()});
  Stream run(job, instance.parameters, pushed, ports);
  {
    std::vector<std::jthread> drains;
    for (Outlet& outlet : outlets) drains.emplace_back([&] { session.guard([&] { outlet.drain(); }); });
    std::vector<std::jthread> feeders;
    for (const catalog::Port& port : entry.inputs) {
      if (pushed.contains(port.name))
        feeders.emplace_back([&, k = feeders.size()] { session.guard([&] { feed(session, sockets[k], run, port); }); });
    }
    feeders.clear();
    session.guard([&] {
      std::ranges::for_each(run.finish().warnings, print_warning);
      std::ranges::for_each(outlets, &Outlet::end);
    });
  }
  session.throw_any_error();
}

}  // namespace weft::server
