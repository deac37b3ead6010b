#include "runtime/remote_workers.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "base/descriptor.hpp"
#include "base/errors.hpp"
#include "base/shared_file.hpp"
#include "base/temporary_file.hpp"
#include "base/text.hpp"

namespace weft::runtime {
namespace {

Buffer& output_named(Results& results, const std::string& name) {
  const auto output = std::ranges::find_if(results.outputs, [&](const auto& each) { return each.first == name; });
  if (output == results.outputs.end()) bug("a task gives no '{}'", name);
  return output->second;
}

}  // namespace

void read_inputs(Task& task) {
  for (const Task::Read& read : std::exchange(task.reads, {})) {
    const Buffer elements(read.type, read.extents);
    const Descriptor file(open(read.file.c_str(), O_RDONLY | O_CLOEXEC));
    std::byte* to = elements.mutable_data();
    for (const Range stretch : read.stretches) {
      const std::int64_t count = file ? read_at(file.get(), stretch.begin, std::span(to, stretch.length())) : -1;
      if (count < 0) fail("cannot read {}: {}", read.file, describe_errno(errno));
      if (count < stretch.length()) refuse("{}: the file was cut short while it was being read", read.file);
      to += count;
    }
    task.arguments.emplace_back(read.port, elements);
  }
}

// A network file system shows the bytes to other hosts, and tells of a full disk, only when they are flushed.
void write_outputs(std::span<const Task::Write> writes, Results& results) {
  for (const auto& [port, bytes, place] : writes) {
    const Buffer elements = std::exchange(output_named(results, port), {});
    const Descriptor file(open(place.file.c_str(), O_WRONLY | O_CLOEXEC));
    const auto write = place.has_locks ? write_locked : write_at;
    if (!file || !write(file.get(), place.offset, std::span(elements.data() + bytes.begin, bytes.length())) ||
        close(dup(file.get())) != 0)
      fail("cannot write {}: {}", place.file, describe_errno(errno));
  }
}

void move_into(std::span<const Argument> outputs, Results& results) {
  for (const Argument& output : outputs) {
    const auto& to = std::get<Buffer>(output.value);
    const Buffer from = std::exchange(output_named(results, output.name), to);
    if (from.byte_size() != to.byte_size()) bug("'{}' has come back in another size", output.name);
    if (from.data() != to.data()) std::copy_n(from.data(), from.byte_size(), to.mutable_data());
  }
}

}  // namespace weft::runtime
