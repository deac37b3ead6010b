#include "services/cluster/application.hpp"

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "runtime/checkpoint/checkpoint.hpp"
#include "services/cluster/group.hpp"
#include "services/cluster/row_exchange.hpp"
#include "services/cluster/worker_callbacks.hpp"
#include "services/driver/identity.hpp"

namespace weft::cluster {
namespace {

using modules::RoundRequest;
using runtime::Range;

// A group's request for a round. A group that has ended sends an empty optional instead.
struct RoundEntry {
  RoundRequest round;
  Ranges known;  // The ranges that its checkpoint already holds.
  bool is_able;

  static auto fields(auto& self) { return std::tie(self.round, self.known, self.is_able); }
};

// Rank 0's orders in a round: an edited configuration, rows to compute, and the round's end.
using Step = std::variant<Reconfigure, Range, std::monostate>;

Ranges joined(Ranges ranges) {
  std::ranges::sort(ranges);
  Ranges fewer;
  for (const Range range : ranges) {
    if (fewer.empty() || fewer.back().end != range.begin) fewer.push_back(range);
    fewer.back().end = range.end;
  }
  return fewer;
}

// Identifies the group's workers in the checkpoint key, ignoring their number, devices and paths. The control module is
// hashed by name only, so it may be rebuilt: its effect shows in the arrays, which are hashed too.
std::vector<std::string> worker_fingerprints(const GroupEntry& group, const Attributes& overrides) {
  std::set<std::string> marks;
  for (const WorkerEntry& worker : group.workers) {
    Attributes attributes = overrides;
    attributes.insert(worker.attributes.begin(), worker.attributes.end());
    for (const char* name : {"pe", "stall", "threads", "timeout"}) attributes.erase(name);
    const bool is_read = worker.kind != WorkerEntry::Kind::control && worker.target.starts_with('/');
    marks.insert(pack(is_read ? driver::fingerprint_of_file(worker.target) : worker.name, attributes).head);
  }
  return {marks.begin(), marks.end()};
}

class Application {
 public:
  Application(Network& network, const Start& start, ConfigurationFile* file)
      : network_(network),
        start_(start),
        file_(file),
        configuration_(parse_configuration(start.text, start.path)),
        group_(
            {network.rank(), runtime::share_host(network, {}, start.threads).threads, start.overrides, start.arguments},
            network.stop().get_token()),
        exchange_(network, group_.arrays()) {
    for (const GroupEntry& group : configuration_.groups) shares_.push_back({fmt::format("group {}", group.id), 0});
  }

  std::vector<JobResults::Share> run() {
    group_.arrange(configuration_);
    while (const std::optional<modules::Request> request = group_.next_request()) {
      if (const auto* transfer = std::get_if<modules::RowTransfer>(&*request)) {
        group_.answer(exchange_.perform(*transfer, computed_));
      } else {
        take_part(std::get<RoundRequest>(*request));
        group_.answer();
      }
    }
    exchange_.close();
    group_.finish();
    network_.send(0, handshake, pack(std::optional<RoundEntry>()));
    if (network_.rank() == 0) gather_calls();
    return shares_;
  }

 private:
  void take_part(const RoundRequest& round) {
    group_.await_workers();
    round_ = round;
    computed_.clear();
    if (!start_.checkpoint.empty()) open_checkpoint();
    bool is_able = false;
    for (std::size_t worker = 0; worker < group_.size(); ++worker) is_able = is_able || group_.is_ready(worker);
    network_.send(0, handshake, pack(std::optional(RoundEntry{round, known(), is_able})));
    network_.rank() == 0 ? lead() : follow();
    computed_ = joined(computed_);
    pass_outputs_on();
    ++rounds_;
  }

  // Computes the round's checkpoint key, which hashes the round's number, its request and every shared array.
  void open_checkpoint() {
    std::string arrays;
    for (const auto& [name, array] : group_.arrays().all())
      arrays += pack(name, array.dtype(), array.extents(), fingerprint(array)).head;
    round_key_ = fingerprint(pack(rounds_, round_, arrays).head);
    if (checkpoint_) return;
    checkpoint_.emplace(
        std::filesystem::path(start_.checkpoint) / fmt::format("group-{}", network_.rank()),
        fingerprint(
            pack(round_key_, worker_fingerprints(configuration_.groups[network_.rank()], start_.overrides)).head));
  }

  Ranges known() { return checkpoint_ ? checkpoint_->lasting().ranges(round_key_) : Ranges(); }

  // Receives each group's request for the next round. The result is empty when all groups have ended.
  std::vector<RoundEntry> gather_calls() {
    std::vector<RoundEntry> calls;
    for (int rank = 0; rank < network_.size(); ++rank) {
      const auto call = unpack<std::optional<RoundEntry>>(
          network_.await(rank, handshake,
                         fmt::format("group 0 waits for group {} to call for round {}, or to end", rank, rounds_ + 1)));
      if (rank > 0 && call.has_value() == calls.empty()) {
        refuse("{} has ended, while {} calls for round {}", shares_[call ? 0 : rank].device,
               shares_[call ? rank : 0].device, rounds_ + 1);
      }
      if (call) calls.push_back(*call);
      if (call && RoundRequest::fields(call->round) != RoundRequest::fields(calls[0].round))
        refuse("{} calls for round {} with other items or arrays than {}", shares_[rank].device, rounds_ + 1,
               shares_[0].device);
    }
    return calls;
  }

  void tell_all(const Step& step) {
    for (int rank = 1; rank < network_.size(); ++rank) network_.send(rank, orders, pack(step));
  }

  // Balances a round over the groups. Static shares are never reassigned: a group may hold only its own rows' inputs.
  void lead() {
    const std::vector<RoundEntry> calls = gather_calls();
    const bool is_edited = file_->reload();
    if (is_edited) {
      tell_all(Reconfigure{file_->text()});
      arrange(file_->text());
    }
    const std::int64_t total = configuration_.total();
    if (total > 0 && total != round_.items)
      refuse("{}: the groups' sizes add up to {}, but the round has {} items", start_.path, total, round_.items);
    runtime::Work::Terms terms{{0, round_.items}};
    for (std::size_t rank = 0; rank < calls.size(); ++rank) {
      for (const Range range : total > 0 ? Ranges{configuration_.groups[rank].share} : calls[rank].known)
        terms.pinned.emplace_back(rank, range);
    }
    const auto is_able = [&](std::size_t rank) {
      return configuration_.groups[rank].computes() && (total > 0 || is_edited || calls[rank].is_able);
    };
    const auto compute_at = [&](std::size_t rank, Range range) {
      if (rank == 0) return compute(range);
      network_.send(static_cast<int>(rank), orders, pack(Step(range)));
      unpack_outcome(network_.receive(static_cast<int>(rank), first_reply_tag));
    };
    balance_over({calls.size(), is_able, compute_at, total == 0}, terms, network_.stop().get_token(), groups_);
    for (std::size_t rank = 0; rank < groups_.size(); ++rank) shares_[rank].items += groups_[rank].taken;
    tell_all(std::monostate());
  }

  void follow() {
    while (true) {
      const auto step = unpack<Step>(network_.await(
          0, orders, fmt::format("group {} waits for group 0 to call for round {}", network_.rank(), rounds_ + 1)));
      if (std::holds_alternative<std::monostate>(step)) return;
      if (const auto* edit = std::get_if<Reconfigure>(&step)) {
        arrange(edit->text);
      } else {
        network_.send(0, first_reply_tag,
                      pack_outcome([&] { return compute(std::get<Range>(step)), std::monostate(); }));
      }
    }
  }

  void arrange(const std::string& text) {
    configuration_ = parse_configuration(text, start_.path);
    group_.arrange(configuration_);
    group_.await_workers();
  }

  // The second level of scheduling: balances the group's range over its workers.
  void compute(Range range) {
    runtime::Work::Terms terms{range};
    for (std::size_t worker = 0; worker < group_.size(); ++worker)
      terms.pinned.emplace_back(worker, intersection(range, group_.entry(worker).share));
    std::ranges::copy_if(known(), std::back_inserter(terms.known),
                         [&](Range each) { return intersection(each, range) == each; });
    balance_over(
        {group_.size(), std::bind_front(&Group::is_ready, &group_), std::bind_front(&Application::compute_on, this)},
        terms, network_.stop().get_token(), workers_);
    computed_.push_back(range);
  }

  // A failed worker may have updated some rows in place, so they are restored before another worker retries them.
  void compute_on(std::size_t worker, Range range) {
    Results rows;
    std::vector<Argument> in_place;
    for (const std::string& name : round_.written) {
      rows.outputs.emplace_back(name, rows_of(group_.arrays().at(name), name, range));
      in_place.emplace_back(name, rows.outputs.back().second);
    }
    if (std::optional<Results> kept = checkpoint_ ? checkpoint_->lasting().find(round_key_, range) : std::nullopt)
      return runtime::move_into(in_place, *kept);
    Results before = rows;
    for (auto& [name, elements] : before.outputs) elements = elements.clone();
    try {
      group_.ask(worker, {{Message::DATRDY, 0, modules::bytes_of(Rows{range.begin, range.length()})}});
      if (checkpoint_) checkpoint_->lasting().add(round_key_, range, rows);
    } catch (const Error&) {
      runtime::move_into(in_place, before);
      throw;
    }
  }

  void pass_outputs_on() {
    for (const std::string& array : round_.written) {
      Ranges held = computed_;
      for (int rank = 0; rank < network_.size(); ++rank) {
        if (configuration_.groups[rank].output == network_.rank())
          std::ranges::copy(exchange_.receive(rank, outputs, array), std::back_inserter(held));
      }
      if (const std::optional<int> to = configuration_.groups[network_.rank()].output)
        exchange_.send({*to}, outputs, array, joined(held));
    }
  }

  Network& network_;
  const Start& start_;
  ConfigurationFile* file_;
  Configuration configuration_;
  Group group_;
  RowExchange exchange_;
  std::vector<Demand::Worker> groups_;
  std::vector<Demand::Worker> workers_;
  std::vector<JobResults::Share> shares_;

  std::int64_t rounds_ = 0;  // Completed so far.
  RoundRequest round_{};
  Ranges computed_;
  std::optional<runtime::Checkpoint> checkpoint_;
  std::string round_key_;
};

}  // namespace

std::vector<JobResults::Share> run_application(Network& network, const Start& start, ConfigurationFile* file) {
  return Application(network, start, file).run();
}

}  // namespace weft::cluster
