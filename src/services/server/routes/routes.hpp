// What the server answers. docs/openapi.json describes each route.
#pragma once

#include "services/server/gate.hpp"
#include "services/server/metrics.hpp"
#include "services/server/ports.hpp"
#include "services/server/queue.hpp"
#include "services/server/representation.hpp"
#include "services/server/saved_graphs.hpp"

namespace weft::server {

struct Services {
  Services(const Settings& given, bool is_loopback, int port) : settings(given), gate(given, is_loopback, port) {}
  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;
  ~Services() { stop.request_stop(); }

  const Settings& settings;
  std::stop_source stop;
  RequestCounts counts;
  Store store{settings};
  AccessControl gate;
  SavedGraphs graphs{store};
  Pool pool{settings, stop.get_token()};
  Queue queue{settings, store, pool, stop.get_token()};
  RawRuns runs{settings, pool, stop.get_token()};
};

/// A route handler's argument. `parts` holds the path segments that matched the pattern's placeholders.
struct RouteContext {
  Services& services;
  Call& call;
  std::vector<std::string> parts;

  /// Runs the order on a worker, and cancels it if the client hangs up.
  Bundle ask(Pool::Lane lane, Bundle order) const;
};

struct Route {
  std::string method;
  std::string pattern;  // A segment in braces matches any segment.
  void (*handle)(const RouteContext& visit);
};

std::vector<Route> program_routes();
std::vector<Route> file_routes();
std::vector<Route> graph_routes();
std::vector<Route> job_routes();
std::vector<Route> run_routes();

/// Authorises the request and calls its handler. Sets `route` first, so that the caller can attribute errors to it.
void answer(Services& services, Call& call, std::string& route);

/// Has a worker check the program. Returns "valid", "diagnostics" and, if it is valid, its description.
Json check(const RouteContext& visit, const ProgramText& program, const std::vector<std::string>& settings = {});
/// Returns the program's description. If it is not valid, replies 400 with the diagnostics, and returns nothing.
std::optional<Json> accept(const RouteContext& visit, const ProgramText& program,
                           const std::vector<std::string>& settings = {});

}  // namespace weft::server
