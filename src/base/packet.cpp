#include "base/packet.hpp"

#include <sys/stat.h>

#include <array>
#include <bit>
#include <cerrno>

#include "base/dtype.hpp"
#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/temporary_file.hpp"
#include "base/text.hpp"

namespace weft {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(std::size_t) == 8);

using Shapes = std::vector<std::pair<DType, Extents>>;

// The header before an envelope in a file: its size, and two checksums.
struct Label {
  std::uint64_t envelope_size;
  std::array<char, 32> of_envelope;
  std::array<char, 32> of_arrays;
};

std::array<char, 32> checksum_of(std::string_view bytes) {
  std::array<char, 32> sum{};
  fingerprint(bytes).copy(sum.data(), sum.size());
  return sum;
}

std::array<char, 32> checksum_of(const std::vector<Buffer>& arrays) {
  std::string sums;
  for (const Buffer& array : arrays) sums += fingerprint(array);
  return checksum_of(sums);
}

}  // namespace

std::string envelope_of(const Packet& packet) {
  Shapes shapes;
  for (const Buffer& array : packet.arrays) shapes.emplace_back(array.dtype(), array.extents());
  return pack(shapes, packet.head).head;
}

Packet open_envelope(std::string envelope) {
  const Packet outer{std::move(envelope)};
  Unpacker unpacker(outer);
  Packet packet;
  for (auto& [type, extents] : unpacker.next<Shapes>()) packet.arrays.emplace_back(type, std::move(extents));
  packet.head = unpacker.next<std::string>();
  return packet;
}

std::uint64_t write_packet(int descriptor, std::uint64_t offset, const Packet& packet, const std::string& name) {
  const auto write = [&](std::span<const std::byte> bytes) {
    if (!write_at(descriptor, offset, bytes)) fail("cannot write {}: {}", name, describe_errno(errno));
    offset += bytes.size();
  };
  const std::string envelope = envelope_of(packet);
  const Label label{envelope.size(), checksum_of(envelope), checksum_of(packet.arrays)};
  write(std::as_bytes(std::span(&label, 1)));
  write(std::as_bytes(std::span(envelope)));
  for (const Buffer& array : packet.arrays) write({array.data(), array.byte_size()});
  return offset;
}

std::optional<Packet> read_packet(int descriptor, std::uint64_t& offset, const std::string& name) {
  std::uint64_t at = offset;
  const auto read = [&](std::span<std::byte> bytes) {
    const std::int64_t count = read_at(descriptor, at, bytes);
    if (count < 0) fail("cannot read {}: {}", name, describe_errno(errno));
    at += count;
    return count == std::ssize(bytes);
  };
  Label label{};
  struct stat file{};
  if (!read(std::as_writable_bytes(std::span(&label, 1))) || fstat(descriptor, &file) != 0 ||
      std::cmp_greater(label.envelope_size, file.st_size))
    return std::nullopt;
  std::string envelope(label.envelope_size, '\0');
  if (!read(std::as_writable_bytes(std::span(envelope))) || checksum_of(envelope) != label.of_envelope)
    return std::nullopt;
  Packet packet = open_envelope(std::move(envelope));
  for (const Buffer& array : packet.arrays) {
    if (!read({array.mutable_data(), array.byte_size()})) return std::nullopt;
  }
  if (checksum_of(packet.arrays) != label.of_arrays) return std::nullopt;
  offset = at;
  return packet;
}

void Packer::put(const std::string& text) {
  put(text.size());
  packet.head += text;
}

void Packer::put(const Argument& argument) {
  const auto* const number = std::get_if<Scalar>(&argument.value);
  put(argument.name);
  put(number != nullptr);
  number != nullptr ? put(std::pair(number->dtype(), number->bits())) : put(std::get<Buffer>(argument.value));
}

void Packer::put(const Results& results) {
  put(results.outputs);
  put(results.warnings);
}

void Unpacker::get(Buffer& array) {
  if (arrays_.empty()) fail_as_damaged();
  array = arrays_.front();
  arrays_ = arrays_.subspan(1);
}

void Unpacker::get(std::vector<Argument>& arguments) {
  for (auto count = next<std::size_t>(); count > 0; --count) {
    auto name = next<std::string>();
    if (!next<bool>()) {
      arguments.emplace_back(std::move(name), next<Buffer>());
      continue;
    }
    const auto number = next<std::pair<DType, std::uint64_t>>();
    with_type(number.first, [&]<class T>(T) {
      std::conditional_t<is_signed_integer(dtype_of<T>()), std::int64_t, T> value{};
      std::memcpy(&value, &number.second, sizeof value);
      arguments.emplace_back(std::move(name), value);
    });
  }
}

void Unpacker::get(Results& results) {
  get(results.outputs);
  get(results.warnings);
}

std::string_view Unpacker::take(std::size_t bytes) {
  if (bytes > head_.size()) fail_as_damaged();
  return std::exchange(head_, head_.substr(bytes)).substr(0, bytes);
}

void Unpacker::fail_as_damaged() { fail("a message is damaged, or comes from another version of Weft"); }

}  // namespace weft
