// The queue of jobs.
#include "services/server/routes/routes.hpp"

namespace weft::server {
namespace {

void submit(const RouteContext& visit) {
  const Json request = visit.call.json();
  ProgramText program = ProgramText::of(request.at("program"), visit.services.store);
  if (program.is_graph()) {
    const std::optional<Json> description = accept(visit, program, settings_in(request));
    if (!description) return;
    program.nodes = description->at("nodes");
  }
  visit.call.reply(201, visit.services.queue.submit(request, program));
}

// Streams the job's state as server-sent events. If nothing has changed, an empty comment serves as a keep-alive.
void watch(const RouteContext& visit) {
  Queue& queue = visit.services.queue;
  Json last;
  for (std::uint64_t seen = 0; !visit.services.stop.stop_requested();) {
    queue.await_change(seen);
    const Json job = queue.job(visit.parts[0]);
    visit.call.stream("text/event-stream",
                      std::exchange(last, job) == job ? ":\n\n" : "data: " + client::to_text(job) + "\n\n");
    if (!job["ended"].is_null()) return;
  }
}

void fetch(const RouteContext& visit) {
  const auto [path, name] = visit.services.queue.result(visit.parts[0], visit.parts[1]);
  reply_with_attachment(visit.call, path, name);
}

void remove_job(const RouteContext& visit) {
  visit.services.queue.remove(visit.parts[0]);
  visit.call.reply(204);
}

}  // namespace

std::vector<Route> job_routes() {
  return {{"POST", "/api/jobs", submit},
          {"GET", "/api/jobs", [](const RouteContext& visit) { visit.call.reply(200, visit.services.queue.all()); }},
          {"GET", "/api/jobs/{id}",
           [](const RouteContext& visit) { visit.call.reply(200, visit.services.queue.job(visit.parts[0])); }},
          {"DELETE", "/api/jobs/{id}", remove_job},
          {"POST", "/api/jobs/{id}/cancel",
           [](const RouteContext& visit) { visit.call.reply(200, visit.services.queue.cancel(visit.parts[0])); }},
          {"GET", "/api/jobs/{id}/events", watch},
          {"GET", "/api/jobs/{id}/results/{number}", fetch}};
}

}  // namespace weft::server
