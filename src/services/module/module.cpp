#include "weft/module.hpp"

#include <algorithm>
#include <charconv>
#include <deque>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "services/module/link.hpp"

namespace weft {

using namespace modules;

namespace {

bool is_own(std::int32_t type) { return type >= Message::USER; }

}  // namespace

class Module::State {
 public:
  Link link = Link::open();
  std::map<std::int32_t, std::function<void(const Message&)>> handlers;
  bool has_ended = false;

  // Returns the next wanted message, and runs handlers meanwhile. Other messages are kept for later. Once APPEND has
  // arrived, every wait that accepts it returns it, but only after the kept messages that the wait also accepts.
  template <class Predicate>
  Message wait_for(const Predicate& is_wanted) {
    while (true) {
      std::optional<Message> kept = take([&](std::int32_t type) { return is_wanted(type) || handlers.contains(type); });
      if (!kept && has_ended && is_wanted(Message::APPEND)) return {Message::APPEND};
      Message message = kept ? std::move(*kept) : link.receive().message;
      has_ended = has_ended || message.type == Message::APPEND;
      const auto handler = handlers.find(message.type);
      if (handler != handlers.end()) handler->second(message);
      if (is_wanted(message.type)) return message;
      if (handler == handlers.end()) kept_.push_back(std::move(message));
    }
  }

  Message ask(std::int32_t type, std::string contents, std::int32_t reply) {
    link.send({{type, 0, std::move(contents)}});
    return wait_for([&](std::int32_t come) { return come == reply; });
  }

  Rows ask(const Request& wish) { return contents_of<Rows>(ask(request, pack(wish).head, answer)); }

 private:
  template <class Predicate>
  std::optional<Message> take(const Predicate& is_due) {
    const auto kept = std::ranges::find_if(kept_, is_due, &Message::type);
    if (kept == kept_.end()) return std::nullopt;
    Message message = std::move(*kept);
    kept_.erase(kept);
    return message;
  }

  std::deque<Message> kept_;
};

Module::Module() : state_(std::make_unique<State>()) {}
Module::~Module() = default;

Module::Identity Module::whoami() { return contents_of<Identity>(state_->ask(Message::WHOAMI, "", Message::WHOAMI)); }

std::optional<std::string> Module::attribute(const std::string& name) const {
  return environment((attribute_prefix + name).c_str());
}

double Module::attribute(const std::string& name, double otherwise) const {
  const std::optional<std::string> text = attribute(name);
  if (!text) return otherwise;
  double number = 0;
  const char* const end = text->data() + text->size();
  if (const auto [stop, error] = std::from_chars(text->data(), end, number); stop != end || error != std::errc())
    refuse("the attribute '{}' must be a number, not '{}'", name, *text);
  return number;
}

Buffer Module::create(const std::string& name, DType type, const Extents& extents) {
  return state_->link.arrays.create(name, type, extents);
}

Buffer Module::array(const std::string& name) {
  if (!state_->link.arrays.find(name)) state_->ask(await_round, "", await_round);
  return state_->link.arrays.at(name);
}

void Module::send(const Message& message) {
  if (!is_own(message.type) && message.type != Message::APPEND)
    refuse("a message's type must be APPEND, or {} or more, not {}", +Message::USER, message.type);
  if (message.contents.size() > Message::max_contents)
    refuse("a message holds at most {} bytes, not {}", Message::max_contents, message.contents.size());
  state_->link.send({message});
}

void Module::on(std::int32_t type, std::function<void(const Message&)> handler) {
  state_->handlers[type] = std::move(handler);
}

Message Module::receive() {
  return state_->wait_for([](std::int32_t type) { return is_own(type) || type == Message::APPEND; });
}

bool Module::has_ended() const { return state_->has_ended; }

void Module::serve(const std::function<void(Rows)>& compute) {
  state_->link.send({{ready}});
  while (true) {
    const Message message =
        state_->wait_for([](std::int32_t type) { return type == Message::DATRDY || type == Message::APPEND; });
    if (has_ended()) return;
    try {
      compute(contents_of<Rows>(message));
    } catch (const std::exception& error) {
      return state_->link.report(error);
    }
    state_->link.send({message});
  }
}

void Module::round(std::int64_t items, const std::vector<std::string>& written) {
  if (items < 0) refuse("a round cannot have {} items", items);
  for (const std::string& name : written) {
    const Buffer elements = state_->link.arrays.at(name);
    if (elements.rank() == 0 || elements.extents()[0] != items)
      refuse("the round has {} items, so '{}' must have that many rows", items, name);
  }
  state_->ask(RoundRequest{items, written});
}

void Module::all_to_all(const std::string& array) { state_->ask(RowTransfer{RowTransfer::Kind::all_to_all, array}); }

void Module::broadcast(const std::string& array, int from_group) {
  state_->ask(RowTransfer{RowTransfer::Kind::broadcast, array, from_group});
}

void Module::send_rows(int group, const std::string& array, Rows rows) {
  state_->ask(RowTransfer{RowTransfer::Kind::send, array, group, rows});
}

Rows Module::receive_rows(int group, const std::string& array) {
  return state_->ask(RowTransfer{RowTransfer::Kind::receive, array, group});
}

}  // namespace weft
