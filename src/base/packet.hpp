// Serialisation, for another process or a later run. Arrays are not copied into the bytes, but travel beside them.
//
// A struct takes part by giving its members as a tuple: `static auto fields(auto& self) { return std::tie(...); }`.
// Checkpoints are stored this way, so a type's encoding must never change.
#pragma once

#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "weft/arguments.hpp"

namespace weft {

struct Packet {
  std::string head;
  std::vector<Buffer> arrays;
};

/// Serialises everything but the arrays' elements, which must be sent after it, in order.
std::string envelope_of(const Packet& packet);
/// The inverse of `envelope_of`. The arrays are allocated, for the caller to fill.
Packet open_envelope(std::string envelope);

/// Returns the offset after the packet. Both functions throw RunErrors that call the file `name`.
std::uint64_t write_packet(int descriptor, std::uint64_t offset, const Packet& packet, const std::string& name);
/// Advances `offset` past the packet. Returns nothing if the file ends early or a checksum is wrong.
std::optional<Packet> read_packet(int descriptor, std::uint64_t& offset, const std::string& name);

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
concept HasFields = requires(T& value) { T::fields(value); };

class Packer {
 public:
  Packet packet;

  template <Plain T>
  void put(T value) {
    packet.head.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  template <HasFields T>
  void put(const T& value) {
    std::apply([&](const auto&... each) { (put(each), ...); }, T::fields(value));
  }
  template <class T>
  void put(const std::vector<T>& values) {
    put(values.size());
    for (const T& value : values) put(value);
  }
  template <class K, class V>
  void put(const std::map<K, V>& values) {
    put(std::vector<std::pair<K, V>>(values.begin(), values.end()));
  }
  template <class A, class B>
  void put(const std::pair<A, B>& pair) {
    put(pair.first);
    put(pair.second);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class... T>
  void put(const std::variant<T...>& value) {
    put(value.index());
    std::visit([&](const auto& held) { put(held); }, value);
  }
  void put(std::monostate /*nothing*/) {}
  void put(const std::string& text);
  void put(const Buffer& array) { packet.arrays.push_back(array); }
  void put(const Argument& argument);
  void put(const Results& results);
};

/// Throws RunError where the packet ends too soon.
class Unpacker {
 public:
  explicit Unpacker(const Packet& packet) : head_(packet.head), arrays_(packet.arrays) {}

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

 private:
  template <Plain T>
  void get(T& value) {
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  }
  template <HasFields T>
  void get(T& value) {
    std::apply([&](auto&... each) { (get(each), ...); }, T::fields(value));
  }
  template <class T>
  void get(std::vector<T>& values) {
    values.clear();
    for (auto count = next<std::size_t>(); count > 0; --count) values.push_back(next<T>());
  }
  template <class K, class V>
  void get(std::map<K, V>& values) {
    for (auto& entry : next<std::vector<std::pair<K, V>>>()) values.insert(std::move(entry));
  }
  template <class A, class B>
  void get(std::pair<A, B>& pair) {
    get(pair.first);
    get(pair.second);
  }
  template <class T>
  void get(std::optional<T>& value) {
    if (next<bool>()) value = next<T>();
  }
  template <class... T>
  void get(std::variant<T...>& value) {
    auto index = next<std::size_t>();
    if (index >= sizeof...(T)) fail_as_damaged();
    ((index-- == 0 ? void(value = next<T>()) : void()), ...);
  }
  void get(std::monostate& /*nothing*/) {}
  void get(std::string& text) { text = take(next<std::size_t>()); }
  void get(Buffer& array);
  void get(std::vector<Argument>& arguments);
  void get(Results& results);

  std::string_view take(std::size_t bytes);
  [[noreturn]] static void fail_as_damaged();

  std::string_view head_;
  std::span<const Buffer> arrays_;
};

template <class... T>
Packet pack(const T&... values) {
  Packer packer;
  (packer.put(values), ...);
  return std::move(packer.packet);
}

template <class T>
T unpack(const Packet& packet) {
  return Unpacker(packet).next<T>();
}

}  // namespace weft
