#include "runtime/ranges/launch.hpp"

#include <algorithm>
#include <cstring>

#include "base/errors.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"
#include "base/timed.hpp"
#include "ir/reduction.hpp"
#include "runtime/ranges/rows.hpp"

namespace weft::runtime {
namespace {

using ir::ArrayId;

// Ranges that pass through files do best at about the size of a cache, if their halo is a small part of them.
constexpr double suggested_bytes = 8 << 20;
constexpr std::int64_t halos_in_a_range = 16;
constexpr std::size_t slots_in_place = 64;

double bytes_in(DType type, const Extents& extents) {
  auto bytes = static_cast<double>(size_of(type));
  for (const std::int64_t extent : extents) bytes *= static_cast<double>(extent);
  return bytes;
}

// These operations access memory at random, so paging would thrash, and need about as much again as scratch.
bool needs_all_at_once(const compiler::Kernel& kernel) {
  const auto& operation = kernel.collective;
  return std::holds_alternative<ir::Sort>(operation) || std::holds_alternative<ir::Fourier>(operation) ||
         std::holds_alternative<ir::Scatter>(operation) || std::holds_alternative<ir::Native>(operation);
}

}  // namespace

Buffer RangeLaunch::Slot::reserve(std::size_t which, DType type, Extents extents) {
  const std::int64_t bytes = element_count(type, extents) * static_cast<std::int64_t>(size_of(type));
  Buffer& block = blocks[which];
  if (block.size() < bytes) {
    block = Buffer();
    block = Buffer(DType::uint8, {bytes});
  }
  return Buffer::view(type, std::move(extents), static_cast<void*>(block.mutable_data()));
}

RangeLaunch::RangeLaunch(LaunchContext& context, std::size_t kernel)
    : context_(context),
      number_(kernel),
      program_(context.device_set.prepared().plan.program),
      kernel_(context.device_set.prepared().plan.kernels[kernel]),
      phase_(context.device_set.phase(kernel)),
      chunker_(program_, kernel_, phase_, context.frame) {}

Extents RangeLaunch::extents_of(ArrayId array, int axis, Range part) const {
  const ir::Point& all = context_.frame[array].extents;
  Extents extents(all.begin(), all.begin() + std::ssize(program_[array].shape));
  if (axis != Split::no_axis) extents[axis] = part.length();
  return extents;
}

// Whether the part is contiguous in the frame's memory, so that it needs no copy.
bool RangeLaunch::is_in_place(ArrayId array, int axis, Range part) const {
  if (context_.unread.contains(array) || context_.passed_on.contains(array) || context_.placed.contains(array))
    return false;
  if (axis == Split::no_axis) return true;
  const Rows rows(program_[array].type, extents_of(array), axis);
  return part == Range{0, rows.extent} || (rows.outer == 1 && part.begin >= 0 && part.end <= rows.extent);
}

bool RangeLaunch::is_result_in_place(ArrayId result, const Chunk& chunk) const {
  const Split& split = phase_.split;
  return split.join == Join::none || (split.join == Join::in_order && chunk.window == chunk.range &&
                                      is_in_place(result, split.result_axis, chunk.range));
}

Buffer RangeLaunch::view_of(ArrayId array, int axis, Range part) const {
  const DType type = program_[array].type;
  const std::int64_t offset = axis != Split::no_axis ? Rows(type, extents_of(array), axis).offset(0, part.begin) : 0;
  return Buffer::view(type, extents_of(array, axis, part), static_cast<void*>(context_.frame[array].data + offset));
}

std::vector<ArrayId> RangeLaunch::needed_whole() const {
  std::vector<ArrayId> arrays;
  if (chunker_.items() == 0) return arrays;
  const Chunk middle = chunker_({chunker_.items() / 2, chunker_.items() / 2 + 1});
  for (std::size_t k = 0; const Operand& operand : phase_.operands) {
    const std::int64_t length = middle.parts[k++].held.length();
    if (operand.axes.empty() || length > context_.frame[operand.array].extents.at(operand.first_axis()) / 2)
      arrays.push_back(operand.array);
  }
  return arrays;
}

RangeLaunch::Bytes RangeLaunch::bytes_for(Range range) const {
  const Chunk chunk = chunker_(range);
  Bytes bytes;
  const auto count = [&](ArrayId array, int axis, Range part, bool is_held) {
    const double size = bytes_in(program_[array].type, extents_of(array, axis, part));
    bytes.host += needs_all_at_once(kernel_) ? 2 * size : is_held ? 0 : size;
    bytes.device += needs_all_at_once(kernel_) ? 2 * size : size;
  };
  for (std::size_t k = 0; const Operand& operand : phase_.operands) {
    const Range part = chunk.parts[k++].held;
    count(operand.array, operand.first_axis(), part, is_in_place(operand.array, operand.first_axis(), part));
  }
  for (const ArrayId result : kernel_.results)
    count(result, phase_.split.result_axis, chunk.window, is_result_in_place(result, chunk));
  return bytes;
}

double RangeLaunch::most_bytes(std::int64_t items, double Bytes::* where) const {
  const std::int64_t spare = range_.length() - items;
  double most = 0;
  for (const std::int64_t begin : {range_.begin, range_.begin + spare / 2, range_.begin + spare})
    most = std::max(most, bytes_for({begin, begin + items}).*where);
  return most;
}

std::int64_t RangeLaunch::items_within(double bytes, double Bytes::* where) const {
  // One item less is tested too: the whole range may need no copy, while any shorter one does.
  if (most_bytes(std::max<std::int64_t>(range_.length() - 1, 1), where) <= bytes &&
      most_bytes(range_.length(), where) <= bytes)
    return range_.length();
  std::int64_t fitting = 0;
  for (std::int64_t over = range_.length(); over - fitting > 1 + fitting / 32;) {
    const std::int64_t items = fitting + (over - fitting) / 2;
    (most_bytes(items, where) <= bytes ? fitting : over) = items;
  }
  return fitting;
}

Work::Terms RangeLaunch::prepare(Range range, const HostMemory& memory, std::size_t launches,
                                 std::optional<std::size_t> alone) {
  range_ = range;
  const Split& split = phase_.split;
  alone_ = alone;
  const auto is_unread = [&](const Operand& operand) { return context_.unread.contains(operand.array); };
  const auto is_passed_on = [&](ArrayId result) { return context_.passed_on.contains(result); };
  Terms terms{range,
              1,
              1,
              std::max(chunker_.cost() / static_cast<double>(std::max<std::int64_t>(chunker_.items(), 1)), 1.0),
              std::ranges::any_of(phase_.operands, is_unread),
              split.join == Join::by_appending || split.join == Join::by_subtrees ||
                  std::ranges::any_of(kernel_.results, is_passed_on)};
  if (split.join == Join::by_subtrees) {
    const auto& reduce = std::get<ir::Reduce>(kernel_.collective);
    const ir::Leaves leaves =
        ir::leaves_of(program_, reduce, ir::evaluate_shape(program_.graph, split.space, context_.frame));
    terms.leaf = leaves.axis == split.axis ? leaves.length : 1;
    subtrees_.emplace(reduce.kind, DType::float64, view_of(kernel_.results[0], Split::no_axis, {}).size());
  }
  if (split.join == Join::by_reduction || split.join == Join::by_subtrees) {
    const Buffer total = view_of(kernel_.results[0], Split::no_axis, {});
    const ir::Bits identity = ir::identity_of(std::get<ir::Reduce>(kernel_.collective).kind, total.dtype());
    for (std::int64_t k = 0; k < total.size(); ++k) ir::write_element(total.dtype(), total.mutable_data(), k, identity);
  }
  if (range.length() == 0) return terms;
  if (section_) terms.known = section_->journal->ranges(section_->key);
  if (context_.device_set.is_remote(number_)) open_round();
  // A remote worker's next range is sent while it computes the current one.
  terms.prefetches = terms.prefetches || (round_ && !alone_);

  const double least = most_bytes(std::clamp<std::int64_t>(terms.leaf, 1, range.length()), &Bytes::host);
  const double parts = (split.join == Join::none ? 1 : 2) * static_cast<double>(launches);
  memory.expect_room(least * parts, split.join == Join::none
                                        ? fmt::format("kernel {} runs whole: {}", number_, split.reason)
                                        : fmt::format("kernel {} takes that for its smallest range", number_));
  const double room = memory.room() / parts;
  terms.slots = (terms.prefetches || terms.delivers ? 3 : 1) * workers() + 1;
  if (least == 0 && !terms.delivers) terms.slots = std::max(terms.slots, slots_in_place);
  if (least > 0)
    terms.slots = static_cast<std::size_t>(std::clamp(room / least / 2, 1.0, static_cast<double>(terms.slots)));
  slots_.resize(terms.slots);
  longest_ = std::max<std::int64_t>(
      items_within(room / static_cast<double>(least == 0 ? workers() : terms.slots), &Bytes::host), 1);
  terms.suggested =
      std::max<std::int64_t>(items_within(std::max(suggested_bytes, halos_in_a_range * least), &Bytes::host), 1);

  for (std::size_t worker = 0; worker < workers(); ++worker) {
    if (limit(worker) > 0) return terms;
  }
  for (std::size_t worker = 0; worker < workers(); ++worker) {
    const Worker& each = context_.device_set.worker(worker);
    if (!context_.device_set.can_run(each, number_)) continue;
    fail("out of memory on {}: kernel {} needs at least {}, and it has room for {}", each.named.name, number_,
         format_bytes(static_cast<std::size_t>(most_bytes(1, &Bytes::device))), format_bytes(each.memory.value_or(0)));
  }
  return terms;
}

bool RangeLaunch::is_common(const Operand& operand) const {
  return context_.device_set.is_remote(number_) && !alone_ && operand.axes.empty();
}

void RangeLaunch::open_round() {
  std::vector<Argument> common;
  for (const Operand& operand : phase_.operands) {
    if (is_common(operand)) common.emplace_back(operand.port, view_of(operand.array, Split::no_axis, {}));
  }
  round_ = context_.device_set.open_round(number_, std::move(common));
}

std::int64_t RangeLaunch::capacity(std::size_t worker) const {
  const Worker& each = context_.device_set.worker(worker);
  if (!context_.device_set.can_run(each, number_)) return 0;
  if (!each.memory) return longest_;
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = capacities_.try_emplace(worker);
  if (is_new) known->second = std::min(longest_, items_within(static_cast<double>(*each.memory), &Bytes::device));
  return known->second;
}

std::int64_t RangeLaunch::limit(std::size_t worker) const {
  for (std::size_t earlier = alone_.value_or(worker); earlier != worker; earlier = (earlier + 1) % workers()) {
    if (capacity(earlier) > 0) return 0;
  }
  return capacity(worker);
}

void RangeLaunch::tidy() {
  slots_.clear();
  round_.reset();
  on_devices_.clear();
  for (const auto& [worker, items] : capacities_) {
    Worker& each = context_.device_set.worker(worker);
    if (items == 0 || most_bytes(items, &Bytes::device) < static_cast<double>(each.memory.value_or(0)) / 64) continue;
    const std::lock_guard lock(each.busy);
    if (const auto plan = each.plans.find(number_); plan != each.plans.end()) plan->second.release_memory();
  }
}

Buffer RangeLaunch::gather(Slot& slot, std::size_t which) const {
  const Operand& operand = phase_.operands[which];
  const Range part = slot.chunk.parts[which].held;
  if (is_in_place(operand.array, operand.first_axis(), part)) return view_of(operand.array, operand.first_axis(), part);
  const Buffer piece =
      slot.reserve(which, program_[operand.array].type, extents_of(operand.array, operand.first_axis(), part));
  const auto source = context_.unread.find(operand.array);
  std::byte* to = piece.mutable_data();
  Rows(piece.dtype(), extents_of(operand.array), operand.first_axis()).for_each_stretch(part, [&](Range bytes) {
    if (source != context_.unread.end()) {
      source->second->read(bytes.begin, std::span(to, bytes.length()));
    } else {
      std::memcpy(to, context_.frame[operand.array].data + bytes.begin, bytes.length());
    }
    to += bytes.length();
  });
  return piece;
}

void RangeLaunch::fetch_operand(Slot& slot, std::size_t which) const {
  const Operand& operand = phase_.operands[which];
  const auto place = context_.placed.find(operand.array);
  if (is_common(operand)) return;
  if (!round_ || place == context_.placed.end()) {
    slot.task.arguments.emplace_back(operand.port, gather(slot, which));
    return;
  }
  const Range part = slot.chunk.parts[which].held;
  Task::Read read{operand.port, program_[operand.array].type, extents_of(operand.array, operand.first_axis(), part),
                  place->second.file};
  Rows(read.type, extents_of(operand.array), operand.first_axis()).for_each_stretch(part, [&](Range bytes) {
    read.stretches.push_back({place->second.offset + bytes.begin, place->second.offset + bytes.end});
  });
  slot.task.reads.push_back(std::move(read));
}

void RangeLaunch::place_result(Slot& slot, std::size_t which) const {
  const ArrayId result = kernel_.results[which];
  const std::string& port = phase_.program.outputs[which].name;
  const int axis = phase_.split.result_axis;
  const auto [range, window] = std::pair(slot.chunk.range, slot.chunk.window);
  if (const auto place = context_.placed.find(result); place != context_.placed.end()) {
    const Rows rows(program_[result].type, extents_of(result), 0);
    slot.task.writes.push_back({port,
                                {rows.offset(0, range.begin - window.begin), rows.offset(0, range.end - window.begin)},
                                {place->second.file, place->second.offset + rows.offset(0, range.begin)}});
  } else if (is_result_in_place(result, slot.chunk)) {
    slot.outputs.emplace_back(port, view_of(result, axis, range));
  } else if (!round_) {
    slot.outputs.emplace_back(
        port, slot.reserve(phase_.operands.size() + which, phase_.program[phase_.program.outputs[which].array].type,
                           extents_of(result, axis, window)));
  }
}

void RangeLaunch::fetch(std::size_t slot, Range range) {
  Slot& own = slots_[slot];
  own.chunk = chunker_(range);
  own.task = {parameters_of(phase_.program, own.chunk.frame)};
  own.outputs.clear();
  const std::optional<Results> known = section_ ? section_->journal->find(section_->key, range) : std::nullopt;
  own.is_known = known.has_value();
  own.results = known.value_or(Results());
  for (std::size_t k = 0; k < phase_.operands.size() && !known; ++k) fetch_operand(own, k);
  for (std::size_t k = 0; k < kernel_.results.size() && phase_.split.join != Join::by_appending; ++k)
    place_result(own, k);
  if (known) move_into(own.outputs, own.results);
}

TaskResult RangeLaunch::run(Slot& slot, std::size_t worker) {
  Worker& each = context_.device_set.worker(worker);
  std::unique_lock lock(each.busy, std::defer_lock);
  if (!round_) lock.lock();
  if (!context_.device_set.can_run(each, number_)) fail("the device {} has been dropped", each.named.name);
  if (round_) return round_->run(worker, std::move(slot.task), slot.outputs);
  const CompiledPlan& plan = context_.device_set.plan_for(each, number_);
  std::vector<Argument> arguments = slot.task.arguments;
  std::ranges::copy(slot.outputs, std::back_inserter(arguments));
  if (DeviceMemory* const memory = each.named.device->own_memory(); memory != nullptr && slot.chunk.range != range_)
    keep_whole_operands(arguments, worker, *memory);
  TaskResult done;
  done.results = timed(done.seconds, [&] { return plan.run(arguments); });
  for (auto& [name, output] : done.results.outputs) output = output.to_host();
  return done;
}

// What every range reads whole goes to a device once.
void RangeLaunch::keep_whole_operands(std::vector<Argument>& arguments, std::size_t worker, DeviceMemory& memory) {
  std::unique_lock lock(mutex_);
  std::map<std::string, Buffer>& kept = on_devices_[worker];
  lock.unlock();
  for (const Operand& operand : phase_.operands) {
    if (!operand.axes.empty()) continue;
    auto& elements = std::get<Buffer>(std::ranges::find(arguments, operand.port, &Argument::name)->value);
    if (!kept.contains(operand.port)) kept[operand.port] = memory.copy_of(elements);
    elements = kept[operand.port];
  }
}

double RangeLaunch::compute(std::size_t slot, std::size_t worker) {
  Slot& own = slots_[slot];
  TaskResult done = own.is_known ? TaskResult{own.results} : run(own, worker);
  own.results = std::move(done.results);
  if (!own.results.warnings.empty()) {
    const std::lock_guard lock(context_.mutex);
    std::ranges::copy(std::exchange(own.results.warnings, {}), std::back_inserter(context_.warnings));
  }
  if (section_ && !own.is_known) section_->journal->add(section_->key, own.chunk.range, own.results);
  timed(done.seconds, [&] {
    for (std::size_t k = 0; k < kernel_.results.size() && phase_.split.join == Join::in_order; ++k)
      put_in_order(own, k);
    if (phase_.split.join == Join::by_reduction) reduce(own.results.outputs[0].second);
  });
  return done.seconds;
}

void RangeLaunch::put_in_order(const Slot& slot, std::size_t which) const {
  const ArrayId result = kernel_.results[which];
  const Buffer& piece = slot.results.outputs[which].second;
  if (context_.passed_on.contains(result) || is_result_in_place(result, slot.chunk) || piece.size() == 0) return;
  const Rows from(piece.dtype(), piece.extents(), phase_.split.result_axis);
  const Rows to(piece.dtype(), extents_of(result), phase_.split.result_axis);
  const Range range = slot.chunk.range;
  for (std::int64_t sheet = 0; sheet < to.outer; ++sheet) {
    std::memcpy(context_.frame[result].data + to.offset(sheet, range.begin),
                piece.data() + from.offset(sheet, range.begin - slot.chunk.window.begin), range.length() * to.bytes);
  }
}

void RangeLaunch::reduce(const Buffer& partial) {
  const ir::Reduction kind = std::get<ir::Reduce>(kernel_.collective).kind;
  const DType type = partial.dtype();
  std::byte* const total = context_.frame[kernel_.results[0]].data;
  const std::lock_guard lock(mutex_);
  for (std::int64_t k = 0; k < partial.size(); ++k)
    ir::write_element(
        type, total, k,
        ir::join(kind, type, ir::read_element(type, total, k), ir::read_element(type, partial.data(), k)));
}

void RangeLaunch::deliver(std::size_t slot) {
  const Slot& own = slots_[slot];
  for (std::size_t k = 0; const ArrayId result : kernel_.results) {
    const Buffer& piece = own.results.outputs[k++].second;
    if (subtrees_) {
      subtrees_->add(own.chunk.range, words_of(piece.mutable_data(), piece.size()));
      if (own.chunk.range.end == range_.end)
        write_totals(subtrees_->total(), program_[result].type, context_.frame[result].data);
    } else if (phase_.split.join == Join::by_appending) {
      const Buffer all = view_of(result, Split::no_axis, {});
      const std::size_t bytes = std::min(piece.byte_size(), all.byte_size() - appended_);
      std::copy_n(piece.data(), bytes, all.mutable_data() + appended_);
      appended_ += bytes;
    } else if (const auto sink = context_.passed_on.find(result); sink != context_.passed_on.end()) {
      const std::int64_t offset =
          Rows(piece.dtype(), piece.extents(), 0).offset(0, own.chunk.range.begin - own.chunk.window.begin);
      sink->second(Buffer::view(piece.dtype(), extents_of(result, 0, own.chunk.range), piece.data() + offset));
    }
  }
}

// The last device is kept, since the fault may as well be the program's, and the job may be run again.
void RangeLaunch::drop(std::size_t worker, const std::exception_ptr& cause) {
  Worker& failed = context_.device_set.worker(worker);
  const std::lock_guard lock(context_.mutex);
  if (failed.is_dropped) return;
  bool has_others = false;
  for (std::size_t other = 0; other < workers(); ++other)
    has_others = has_others || (other != worker && capacity(other) > 0);
  try {
    std::rethrow_exception(cause);
  } catch (const std::exception& error) {
    if (!has_others) throw;
    failed.is_dropped = true;
    context_.warnings.push_back(fmt::format("the device {} failed and was dropped, and its work done again: {}",
                                            failed.named.name, error.what()));
  }
}

void RangeLaunch::observe(Event event) {
  event.phase = number_;
  const std::lock_guard lock(context_.mutex);
  if (context_.device_set.options().observer) context_.device_set.options().observer(event);
}

}  // namespace weft::runtime
