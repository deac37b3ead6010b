// What a port takes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/array.hpp"

namespace weft::catalog {

/// An axis this short, such as an image's channels or a slice's thickness, can be compiled in.
constexpr std::int64_t max_fixed_extent = 8;

/// What an input turned out to be.
struct InputType {
  DType type;
  Extents extents;
  std::string source{};  // For messages: its file.
  bool is_spectrum = false;
};

struct Axis {
  Axis(int extent) : required(extent) {}
  /// Axes of one name are equal, on all of a program's ports.
  Axis(const char* called, bool fixed_if_short = false) : name(called), is_fixed_if_short(fixed_if_short) {}

  std::string name;
  std::optional<std::int64_t> required;
  bool is_fixed_if_short = false;
};

/// What a program makes of an input, which decides what becomes of a table or a file of spectra that is given to it.
enum class Use : std::uint8_t {
  array,
  pointwise,  // Its numbers become an output's one for one, so it is a signal if that output is used as one.
  copied,     // The same, and a file of spectra is copied spectrum by spectrum.
  signal,     // A table of two columns is an axis and the signal, and a file of spectra is a signal for each.
};

struct Port {
  std::string name;
  std::string help;
  // The rest is for inputs.
  std::vector<std::vector<Axis>> shapes{};  // With none, any.
  DType type = DType::float32;              // What to assume where there is no file to tell.
  bool is_strict = false;                   // Whether other types are converted to that one.
  int width = 0;        // Of a kernel's point, which takes any array with that last axis, or a flat one.
  std::string alias{};  // A shorter name.
  Use use = Use::array;
};

/// The shape that the program's input gets. Throws InputError where the port does not take the one given.
Shape shape_for(const Port& port, const InputType& given);

/// An array that another program makes, with the extents that the port requires compiled in.
Array reshaped_for(const Port& port, const Array& given, const std::string& source);

/// The array in the type that the port needs. The run fails where that would change an integer.
Array converted_for(const Port& port, const Array& given, const std::string& source);

/// Something that the port takes.
InputType example_for(const Port& port);

}  // namespace weft::catalog
