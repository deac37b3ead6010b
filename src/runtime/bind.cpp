#include "runtime/bind.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "ir/print.hpp"

namespace weft::runtime {
namespace {

using ir::Variable;

void assign(const Buffer*& port, const Argument& argument, DType type, Ports& ports) {
  const auto* buffer = std::get_if<Buffer>(&argument.value);
  if (buffer == nullptr) refuse("'{}' is a port and takes an array, not a number", argument.name);
  if (port != nullptr) refuse("'{}' is given twice", argument.name);
  if (buffer->dtype() != type) {
    refuse("'{}' takes {}, but is given {}", argument.name, name_of(type), name_of(buffer->dtype()));
  }
  if (const DeviceMemory* const memory = DeviceMemory::of(*buffer)) {
    if (memory != ports.device_memory)
      refuse("'{}' is in the memory of {}, which this run cannot use; copy it to the host first", argument.name,
             memory->device());
    ports.are_on_device = true;
  }
  if (reinterpret_cast<std::uintptr_t>(DeviceMemory::handle_of(*buffer)) % size_of(part_of(type)) != 0) {
    refuse("the memory given for '{}' is not aligned for {}", argument.name, name_of(type));
  }
  port = buffer;
}

ir::Bits value_for(const Variable& parameter, const Argument& argument) {
  const auto* number = std::get_if<Scalar>(&argument.value);
  if (number == nullptr) refuse("'{}' is a parameter and takes a number, not an array", argument.name);
  if (!ir::fits(number->bits(), number->dtype(), parameter.type)) {
    refuse("the parameter '{}' is {} and cannot hold {}", argument.name, name_of(parameter.type),
           ir::format_scalar(number->dtype(), number->bits()));
  }
  return ir::convert(number->bits(), number->dtype(), parameter.type);
}

}  // namespace

bool Ports::takes_in_place(std::size_t port, const std::string& name, std::span<const std::int64_t> extents,
                           bool overwrites) const {
  const Buffer* const given = outputs[port];
  if (given == nullptr) return false;
  if (!std::ranges::equal(given->extents(), extents))
    refuse("the output '{}' has the shape {}, but its memory has {}", name, format_extents(extents),
           format_extents(given->extents()));
  if (!DeviceMemory::is_writable(*given)) given->mutable_data();  // It throws.
  return std::ranges::count_if(inputs, [&](const Buffer* input) { return overlap(*input, *given); }) <=
         (overwrites ? 1 : 0);
}

std::pair<DType, std::span<const std::int64_t>> as_port(const ir::Output& output, DType type,
                                                        std::span<const std::int64_t> extents) {
  return {output.is_complex ? complex_of(type) : type, extents.first(extents.size() - (output.is_complex ? 1 : 0))};
}

Binder::Binder(const ir::Program& program) : program_(program) {
  std::set<ir::Expr> named;
  for (const ir::Definition& definition : program.definitions) {
    if (const auto* constant = std::get_if<ir::Constant>(&definition.operation)) {
      constants_.emplace_back(definition.results[0], &constant->elements);
    } else if (const auto* port = std::get_if<ir::Input>(&definition.operation)) {
      Input& input = inputs_.emplace_back(
          Input{port->name, definition.results[0], ir::port_type(program[definition.results[0]], port->is_complex), 0});
      const ir::Shape& shape = input.port.shape;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const ir::Node& extent = program.graph[shape[axis]];
        const bool is_free =
            extent.op == ir::Op::variable && program.variables[extent.payload].kind == Variable::Kind::extent;
        if (is_free && named.insert(shape[axis]).second) input.sets_extent |= ir::axis_bit(axis);
      }
    }
  }
  for (const Input& input : inputs_) given_.push_back(input.array);
  for (const auto& [array, elements] : constants_) given_.push_back(array);
  for (const Variable& variable : program.variables) defaults_.push_back(variable.default_value);
}

void Binder::bind(std::span<const Argument> arguments, ir::Frame& frame, Ports& ports) const {
  frame.variables = defaults_;
  frame.arrays.resize(program_.arrays.size());
  ports.are_on_device = false;
  ports.inputs.assign(inputs_.size(), nullptr);
  ports.outputs.assign(program_.outputs.size(), nullptr);
  for (const Argument& argument : arguments) bind(argument, frame, ports);
  for (std::size_t k = 0; k < inputs_.size(); ++k) bind_input(inputs_[k], ports.inputs[k], frame);
  for (const auto& [array, elements] : constants_) frame.arrays[slot(array)] = stored(*elements);

  for (std::size_t k = 0; k < ports.outputs.size(); ++k) {
    for (std::size_t j = 0; j < k && ports.outputs[k] != nullptr; ++j) {
      if (ports.outputs[j] != nullptr && overlap(*ports.outputs[j], *ports.outputs[k])) {
        refuse("the outputs '{}' and '{}' are given the same memory", program_.outputs[j].name,
               program_.outputs[k].name);
      }
    }
  }
}

void Binder::bind(std::span<const ir::Bits> variables, std::span<const ir::StoredArray> inputs,
                  ir::Frame& frame) const {
  frame.variables = defaults_;
  std::ranges::copy(variables, frame.variables.begin());
  frame.arrays.resize(program_.arrays.size());
  for (std::size_t k = 0; const Input& input : inputs_) {
    const ir::StoredArray& given = frame.arrays[slot(input.array)] = inputs[k++];
    for (std::size_t axis = 0; const ir::Expr extent : input.port.shape) {
      if ((input.sets_extent & ir::axis_bit(axis)) != 0)
        frame.variables[slot(program_.variable_of(extent))] = ir::to_bits(given.extents.at(axis));
      if (ir::evaluate_size(program_.graph, extent, frame) != given.extents.at(axis++))
        bug("'{}' is given a part of another shape", input.name);
    }
  }
}

void Binder::bind(const Argument& argument, ir::Frame& frame, Ports& ports) const {
  if (const auto input = std::ranges::find(inputs_, argument.name, &Input::name); input != inputs_.end()) {
    return assign(ports.inputs[input - inputs_.begin()], argument, input->port.type, ports);
  }
  const auto& outputs = program_.outputs;
  if (const auto output = std::ranges::find(outputs, argument.name, &ir::Output::name); output != outputs.end()) {
    const DType type = program_[output->array].type;
    return assign(ports.outputs[output - outputs.begin()], argument, output->is_complex ? complex_of(type) : type,
                  ports);
  }
  const auto parameter = std::ranges::find_if(program_.variables, [&](const Variable& variable) {
    return variable.kind == Variable::Kind::parameter && variable.name == argument.name;
  });
  if (parameter == program_.variables.end()) refuse_unknown(argument);
  frame.variables[parameter - program_.variables.begin()] = value_for(*parameter, argument);
}

void Binder::bind_input(const Input& input, const Buffer* buffer, ir::Frame& frame) const {
  if (buffer == nullptr) refuse("the input '{}' is not given", input.name);
  const ir::Shape& shape = input.port.shape;
  const Extents& given = buffer->extents();
  const auto mismatch = [&] {
    return fmt::format("the input '{}' takes the shape {}, but is given {}", input.name,
                       ir::print_shape(program_, shape), format_extents(given));
  };
  if (given.size() != shape.size()) refuse("{}", mismatch());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const ir::Node& extent = program_.graph[shape[axis]];
    if ((input.sets_extent & ir::axis_bit(axis)) != 0) frame.variables[extent.payload] = ir::to_bits(given[axis]);
    const std::int64_t wanted = ir::evaluate_size(program_.graph, shape[axis], frame);
    if (wanted == given[axis]) continue;
    if (extent.op == ir::Op::constant) refuse("{}", mismatch());
    refuse("{}, and {} is already {}", mismatch(), ir::print_size(program_, shape[axis]), wanted);
  }
  frame.arrays[slot(input.array)] = stored(*buffer);
}

void Binder::refuse_unknown(const Argument& argument) const {
  std::vector<std::string> names;
  for (const Input& input : inputs_) names.push_back(input.name);
  for (const ir::Output& output : program_.outputs) names.push_back(output.name);
  for (const Variable& variable : program_.variables) {
    if (variable.kind == Variable::Kind::parameter) names.push_back(variable.name);
  }
  refuse("{}", unknown_name("port or parameter", argument.name, names));
}

ir::StoredArray stored(const Buffer& buffer) {
  ir::StoredArray array{DeviceMemory::handle_of(buffer)};
  std::ranges::copy(buffer.extents(), array.extents.begin());
  if (is_complex(buffer.dtype())) array.extents.at(buffer.rank()) = 2;
  return array;
}

bool overlap(const Buffer& a, const Buffer& b) {
  const DeviceMemory* const memory = DeviceMemory::of(a);
  if (a.size() == 0 || b.size() == 0 || memory != DeviceMemory::of(b)) return false;
  const std::byte* const first = DeviceMemory::handle_of(a);
  const std::byte* const second = DeviceMemory::handle_of(b);
  if (memory != nullptr && !memory->has_addresses()) return first == second;
  const std::less<> before;
  return before(first, second + b.byte_size()) && before(second, first + a.byte_size());
}

}  // namespace weft::runtime
