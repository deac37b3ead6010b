#include "services/server/routes/routes.hpp"

#include <fmt/format.h>

#include <fstream>
#include <ranges>

#include "base/library.hpp"
#include "services/client/connection.hpp"
#include "services/server/errors.hpp"

namespace weft::server {
namespace {

namespace fs = std::filesystem;

constexpr const char* content_policy =
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; frame-ancestors 'none'";

void metrics(const RouteContext& visit) {
  Services& services = visit.services;
  std::map<std::string, double> jobs;
  for (const char* state : {"queued", "running", "done", "failed", "cancelled"}) {
    jobs[fmt::format(R"({{state="{}"}})", state)] =
        services.store.database().run("SELECT count(*) AS jobs FROM jobs WHERE state = ?", {state}).at(0).at("jobs");
  }
  const Pool::Counts workers = services.pool.counts();
  visit.call.reply(200, "text/plain; version=0.0.4",
                   services.counts.format() + format_metric("jobs", "gauge", "Jobs that are kept.", jobs) +
                       format_metric("workers", "gauge", "Worker processes.",
                                     {{R"({state="idle"})", workers.idle}, {R"({state="busy"})", workers.busy}}) +
                       format_metric("workers_lost_total", "counter", "Those that have crashed or been killed.",
                                     {{"", workers.killed}}) +
                       format_metric("open_runs", "gauge", "Runs that have raw ports.", {{"", services.runs.count()}}) +
                       format_metric("stored_bytes", "gauge", "What counts towards the limit on the disk.",
                                     {{"", services.store.used_bytes()}}));
}

std::vector<Route> all_routes() {
  std::vector<Route> routes{
      {"GET", "/api/health",
       [](const RouteContext& visit) { visit.call.reply(200, {{"status", "ok"}, {"version", WEFT_VERSION}}); }},
      {"GET", "/api/openapi.json",
       [](const RouteContext& visit) {
         reply_with_file(visit.call, module_folder() / "openapi.json", "application/json");
       }},
      {"GET", "/api/metrics", metrics},
      {"GET", "/api/devices",
       [](const RouteContext& visit) { visit.call.reply(200, visit.services.queue.devices()); }}};
  for (const auto list : {program_routes, file_routes, graph_routes, job_routes, run_routes})
    std::ranges::move(list(), std::back_inserter(routes));
  return routes;
}

std::vector<std::string> parts_of(const std::string& path) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(path, '/')) parts.emplace_back(part.begin(), part.end());
  return parts;
}

std::optional<std::vector<std::string>> match(const std::string& pattern, const std::vector<std::string>& parts) {
  const std::vector<std::string> wanted = parts_of(pattern);
  if (wanted.size() != parts.size()) return std::nullopt;
  std::vector<std::string> open;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    if (wanted[k].starts_with('{')) open.push_back(parts[k]);
    if (!wanted[k].starts_with('{') && wanted[k] != parts[k]) return std::nullopt;
  }
  return open;
}

// The request's path is only compared with the editor's files and never opened, which rules out path traversal.
bool serve_editor(Call& call, const std::string& path) {
  const std::map<std::string, std::string> types{{".html", "text/html; charset=utf-8"},
                                                 {".js", "text/javascript"},
                                                 {".css", "text/css"},
                                                 {".svg", "image/svg+xml"},
                                                 {".png", "image/png"},
                                                 {".json", "application/json"}};
  const fs::path folder = module_folder() / "editor";
  std::error_code not_built;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder, not_built)) {
    if (!entry.is_regular_file() ||
        "/" + entry.path().lexically_relative(folder).string() != (path == "/" ? "/index.html" : path))
      continue;
    const auto type = types.find(entry.path().extension());
    reply_with_file(call, entry.path(), type != types.end() ? type->second : "text/plain; charset=utf-8");
    return true;
  }
  return false;
}

// Each redirection is relative, so that it holds behind a proxy. The page itself tells of a wrong token.
bool follow_link(const AccessControl& gate, Call& call, const std::string& path) {
  const AccessControl::Link link = path == "/" ? gate.admit(call) : AccessControl::Link::none;
  if (link == AccessControl::Link::wrong) {
    const fs::path index = module_folder() / "editor" / "index.html";
    std::ifstream page(index, std::ios::binary);
    if (!page) reject(401, "the link's token is not this server's");
    call.set_header("WWW-Authenticate", "Bearer");
    call.reply(401, "text/html; charset=utf-8", page, fs::file_size(index));
    return true;
  }
  if (!path.empty() && link == AccessControl::Link::none) return false;
  const std::string query = call.queries("token").empty() ? "" : "?token=" + client::url_encoded(call.query("token"));
  call.set_header("Location",
                  path.empty() ? client::url_encoded(fs::path(call.path()).filename()) + "/" + query : "./");
  call.reply(303);
  return true;
}

}  // namespace

Bundle RouteContext::ask(Pool::Lane lane, Bundle order) const {
  return services.pool.ask({lane, std::move(order), {}, [this] { return call.has_hung_up(); }});
}

void answer(Services& services, Call& call, std::string& route) {
  static const std::vector<Route> routes = all_routes();
  call.set_header("Content-Security-Policy", content_policy);
  call.set_header("X-Content-Type-Options", "nosniff");
  call.set_header("Referrer-Policy", "same-origin");
  call.set_header("Cache-Control", "no-store");
  services.gate.check_origin(call);
  const std::string path = services.gate.own_path(call);
  const std::string method = call.method() == "HEAD" ? "GET" : call.method();
  if (method == "GET" && !path.starts_with("/api/") &&
      (follow_link(services.gate, call, path) || serve_editor(call, path)))
    return;
  services.gate.check_token(call);

  const std::vector<std::string> parts = parts_of(path);
  std::vector<std::string> allowed;
  for (const Route& each : routes) {
    std::optional<std::vector<std::string>> open = match(each.pattern, parts);
    if (open) allowed.push_back(each.method);
    if (!open || each.method != method) continue;
    route = each.method + " " + each.pattern;
    return each.handle({services, call, std::move(*open)});
  }
  if (allowed.empty()) reject(404, "there is nothing at {}; /api/openapi.json lists the routes", path);
  call.set_header("Allow", fmt::format("{}", fmt::join(allowed, ", ")));
  reject(405, "{} takes only {}", path, fmt::join(allowed, " and "));
}

}  // namespace weft::server
