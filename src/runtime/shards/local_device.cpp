#include "runtime/shards/local_device.hpp"

#include <fmt/core.h>

#include <cstring>

#include "base/memory.hpp"
#include "base/timed.hpp"
#include "compiler/planner.hpp"
#include "compiler/schedule/choose_schedule.hpp"
#include "runtime/ranges/part_geometry.hpp"

namespace weft::runtime {
namespace {

// From the part's first element to its last.
std::span<const std::byte> span_of(const Block& block, const Box& part) {
  if (volume_of(part) == 0) return {};
  Box last = part;
  for (Range& range : last) range.begin = range.end - 1;
  const std::size_t size = size_of(block.type);
  return {block.memory.get() + offset_in(block.box, part) * size,
          block.memory.get() + (offset_in(block.box, last) + 1) * size};
}

ir::StoredArray stored_block(const Block& block) {
  ir::StoredArray array{block.memory.get()};
  std::ranges::transform(block.box, array.extents.begin(), &Range::length);
  return array;
}

// Its parameters are, for each axis: where the part begins in the target and in the source, and its length.
ir::Program copying_program(DType type, std::size_t rank) {
  ir::Program program;
  ir::Graph& graph = program.graph;
  std::vector<ir::Expr> starts;
  std::vector<ir::Expr> position;
  ir::Shape shape;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const auto parameter = [&](std::string_view name) {
      return program.declare({ir::Variable::Kind::parameter, fmt::format("{} {}", name, axis)});
    };
    starts.push_back(parameter("to"));
    position.push_back(graph.add(parameter("from"), graph.index(axis)));
    shape.push_back(parameter("length"));
  }
  const std::vector<std::optional<std::int64_t>> any(rank);
  const ir::ArrayId target = declare_block(program, type, any, true);
  const ir::ArrayId values = program.define_map({program.load(declare_block(program, type, any), position)}, shape)[0];
  add_output(program, program.define(ir::Update{target, values, starts, std::vector<std::int64_t>(rank, 1)}, {type},
                                     ir::Shape(program[target].shape))[0]);
  return program;
}

}  // namespace

void copy_box(const Block& to, const Block& from, const Box& part) {
  const std::size_t size = size_of(to.type);
  for_each_stretch(part, to.box, from.box, [&](std::int64_t in_to, std::int64_t in_from, std::int64_t count) {
    std::memcpy(to.memory.get() + in_to * size, from.memory.get() + in_from * size, count * size);
  });
}

struct LocalDevice::Pools {
  struct PlainMemory final : Memory {
    std::shared_ptr<std::byte> allocate(std::size_t bytes) override { return weft::allocate(bytes); }
    void copy(std::byte* to, std::size_t offset, const std::byte* from, std::size_t bytes) override {
      finish();
      std::copy_n(from, bytes, to + offset);
    }
    void finish() override {
      if (backlog) backlog->finish();
    }

    std::shared_ptr<Backlog> backlog;
  };

  Pools(Queue* queue, std::shared_ptr<Backlog> backlog)
      : device(queue != nullptr ? *queue : static_cast<Memory&>(plain)) {
    plain.backlog = std::move(backlog);
  }

  PlainMemory plain;
  MemoryPool host{plain};
  MemoryPool device;
  MemoryPool scratch{device.memory()};
};

LocalDevice::LocalDevice(std::vector<NamedDevice> devices, JobOptions options)
    : devices_(std::move(devices)), options_(std::move(options)) {
  if (devices_.size() == 1 && devices_[0].device->memory()) {
    LocalProgram& any = copier_for(DType::uint8, 1);
    compile(any);
    queue_ = any.whole_.value().code().open_queue();
    if (queue_->uses_host_memory()) queue_.reset();
  }
  if (const std::optional<compiler::Processor> processor = devices_[0].device->machine().processor;
      processor && devices_.size() == 1)
    backlog_ = devices_[0].device->open_backlog(compiler::choose_wavefronts(*processor));
  pools_ = std::make_shared<Pools>(queue_.get(), backlog_);
}

LocalDevice::~LocalDevice() = default;

Block LocalDevice::allocate(DType type, Box box) {
  std::byte* const data = pools_->device.take(room_for(type, extents_of(box)));
  return {type, std::move(box), {data, [pools = pools_](std::byte* taken) { pools->device.give_back(taken); }}};
}

Block LocalDevice::allocate_on_host(DType type, Box box) {
  if (is_on_host()) {
    const Block block = allocate(type, std::move(box));
    settle(block, block.box);
    return block;
  }
  std::byte* const data = pools_->host.take(room_for(type, extents_of(box)));
  return {type, std::move(box), {data, [pools = pools_](std::byte* taken) { pools->host.give_back(taken); }}};
}

void LocalDevice::trim() {
  for (MemoryPool* const pool : {&pools_->host, &pools_->device, &pools_->scratch}) pool->trim();
}

LocalProgram& LocalDevice::copier_for(DType type, std::size_t rank) {
  const auto known = copiers_.find({type, rank});
  return known != copiers_.end() ? known->second
                                 : copiers_.try_emplace({type, rank}, copying_program(type, rank)).first->second;
}

void LocalDevice::copy(const Block& to, const Block& from, const Box& part) {
  if (volume_of(part) == 0) return;
  if (is_on_host()) {
    settle(from, part);
    settle(to, part);
    return copy_box(to, from, part);
  }
  if (part == from.box && is_contiguous_in(to.box, part)) {
    queue_->copy(to.memory.get(), offset_in(to.box, part) * size_of(to.type), from.memory.get(), from.bytes());
    return queue_->finish();
  }
  std::vector<ir::Bits> variables;
  for (std::size_t axis = 0; axis < part.size(); ++axis) {
    for (const std::int64_t value :
         {part[axis].begin - to.box[axis].begin, part[axis].begin - from.box[axis].begin, part[axis].length()})
      variables.push_back(ir::to_bits(value));
  }
  run(copier_for(to.type, part.size()), variables, std::array{to, from}, {&to, 1});
}

Block LocalDevice::clone(const Block& block, const Box& part) {
  Block copied = allocate(block.type, part);
  copy(copied, block, part);
  return copied;
}

Block LocalDevice::crop(const Block& block, const Box& part) {
  if (part == block.box) return block;
  if (!is_on_host() || !is_contiguous_in(block.box, part)) return clone(block, part);
  return {block.type, part, {block.memory, block.memory.get() + offset_in(block.box, part) * size_of(block.type)}};
}

Block LocalDevice::to_host(const Block& block, const Box& part) {
  if (is_on_host()) {
    settle(block, part);
    return crop(block, part);
  }
  const Block source = is_contiguous_in(block.box, part) ? block : clone(block, part);
  Block copied = allocate_on_host(block.type, part);
  if (copied.bytes() > 0)
    queue_->download(copied.memory.get(), source.memory.get(), offset_in(source.box, part) * size_of(block.type),
                     copied.bytes());
  return copied;
}

Block LocalDevice::to_device(const Block& on_host) {
  if (is_on_host()) return on_host;
  Block copied = allocate(on_host.type, on_host.box);
  if (copied.bytes() > 0) queue_->upload(copied.memory.get(), on_host.memory.get(), copied.bytes());
  queue_->finish();
  return copied;
}

void LocalDevice::compile(LocalProgram& program) {
  if (program.whole_ || program.in_chunks_) return;
  const std::size_t compiled = timed(totals_.compile_seconds, [&] {
    if (devices_.size() > 1) return program.in_chunks_.emplace(program.program_, devices_, options_).compiled();
    const auto& [name, device, may_use_opencl] = devices_[0];
    return program.whole_.emplace(compiler::make_plan(program.program_, device->machine()), device, may_use_opencl)
        .code()
        .compiled();
  });
  totals_.compiled += std::min<std::size_t>(compiled, 1);
}

void LocalDevice::run(LocalProgram& program, std::span<const ir::Bits> variables, std::span<const Block> inputs,
                      std::span<const Block> outputs) {
  finish();
  enqueue(program, variables, inputs, outputs);
  if (backlog_) timed(totals_.run_seconds, [&] { backlog_->finish(); });
}

void LocalDevice::finish() {
  if (backlog_) timed(totals_.backlog_seconds, [&] { backlog_->finish(); });
}

void LocalDevice::settle(const Block& block, const Box& part) {
  if (backlog_) timed(totals_.backlog_seconds, [&] { backlog_->settle(span_of(block, part)); });
}

void LocalDevice::work_while(const std::function<bool()>& is_waiting) {
  if (backlog_) timed(totals_.backlog_seconds, [&] { backlog_->work_while(is_waiting); });
}

void LocalDevice::abandon() noexcept {
  if (backlog_) backlog_->drop();
}

void LocalDevice::enqueue(LocalProgram& program, std::span<const ir::Bits> variables, std::span<const Block> inputs,
                          std::span<const Block> outputs) {
  compile(program);
  timed(totals_.run_seconds, [&] {
    if (!program.whole_) return run_in_chunks(program, variables, inputs, outputs);
    std::vector<ir::StoredArray> stored_inputs(inputs.size());
    std::vector<std::byte*> addresses(outputs.size());
    std::ranges::transform(inputs, stored_inputs.begin(), stored_block);
    std::ranges::transform(outputs, addresses.begin(), [](const Block& block) { return block.memory.get(); });
    program.whole_->run({variables, stored_inputs, addresses}, pools_->scratch, backlog_.get());
  });
}

void LocalDevice::run_in_chunks(LocalProgram& program, std::span<const ir::Bits> variables,
                                std::span<const Block> inputs, std::span<const Block> outputs) {
  const ir::Program& source = program.program_;
  std::vector<Argument> arguments = parameters_of(source, {{variables.begin(), variables.end()}});
  for (std::size_t k = 0; const ir::ArrayId input : ir::inputs_of(source))
    arguments.emplace_back(std::get<ir::Input>(source.definition_of(input).operation).name, inputs[k++].view());
  for (std::size_t k = 0; const ir::Output& output : source.outputs)
    arguments.emplace_back(output.name, outputs[k++].view());
  RunState state{.workers = std::move(program.speeds_)};
  std::ranges::move(runtime::run(program.in_chunks_.value(), arguments, {}, options_.stop, state).warnings,
                    std::back_inserter(warnings_));
  program.speeds_ = std::move(state.workers);
}

ir::ArrayId declare_block(ir::Program& program, DType type, std::span<const std::optional<std::int64_t>> extents,
                          bool is_donated) {
  const std::string name = fmt::format("block {}", program.arrays.size());
  ir::Shape shape;
  for (const std::optional<std::int64_t>& extent : extents) {
    shape.push_back(extent && *extent <= compiler::max_short_extent
                        ? program.graph.integer(*extent)
                        : program.declare({ir::Variable::Kind::extent, fmt::format("{} {}", name, shape.size())}));
  }
  return program.define(ir::Input{.name = name, .is_donated = is_donated}, {type}, shape)[0];
}

ir::ArrayId add_output(ir::Program& program, ir::ArrayId array) {
  program.outputs.push_back({fmt::format("result {}", program.outputs.size()), array});
  return array;
}

}  // namespace weft::runtime
