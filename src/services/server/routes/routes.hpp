// What the server answers. docs/openapi.json describes each route.
#pragma once

#include "services/server/gate.hpp"
#include "services/server/metrics.hpp"
#include "services/server/ports.hpp"
#include "services/server/queue.hpp"

namespace weft::server {

struct Services {
  Services(const Settings& given, Gate entrance) : settings(given), gate(std::move(entrance)) {}
  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;
  ~Services() { stop.request_stop(); }

  const Settings& settings;
  Gate gate;
  std::stop_source stop;
  RequestCounts counts;
  Store store{settings};
  Pool pool{settings, stop.get_token()};
  Queue queue{settings, store, pool, stop.get_token()};
  RawRuns runs{settings, pool, stop.get_token()};
};

/// A request on its way to a route, with the parts of its path that the pattern leaves open.
struct Visit {
  Services& services;
  Call& call;
  std::vector<std::string> parts;

  /// Has a worker do it, for as long as the client waits.
  Bundle ask(Pool::Lane lane, Bundle order) const;
};

struct Route {
  std::string method;
  std::string pattern;  // A part in braces stands for any.
  void (*handle)(const Visit& visit);
};

std::vector<Route> program_routes();
std::vector<Route> file_routes();
std::vector<Route> job_routes();
std::vector<Route> run_routes();

/// Checks who asks, and calls the route. It tells which before it can throw that route's errors.
void answer(Services& services, Call& call, std::string& route);

/// What a worker finds of a program, with any settings.
Json check(const Visit& visit, const ProgramText& program, const std::vector<std::string>& settings = {});
/// Replies with the status 400 and the diagnostics, and gives false, unless it is valid.
bool accept(const Visit& visit, const ProgramText& program);

}  // namespace weft::server
