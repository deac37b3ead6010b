// The types and shapes that a program's ports accept.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/array.hpp"

namespace weft::catalog {

/// An axis this short, such as an image's channels or a slice's thickness, can be compiled in.
constexpr std::int64_t max_fixed_extent = 8;

/// The type and shape of an actual input.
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

/// How a program uses an input. This decides how a table or a file of spectra is read for the port.
enum class Use : std::uint8_t {
  array,
  pointwise,  // Maps element by element to an output, so it is a signal if that output is used as one.
  copied,     // As `pointwise`, and a file of spectra is copied spectrum by spectrum.
  values,     // As `signal`, but the points need not be neighbours, so a centroid spectrum will do.
  signal,     // A two-column table is read as an axis and a signal, and each spectrum of a file as a signal.
};

constexpr bool is_along_an_axis(Use use) { return use >= Use::values; }

struct Port {
  std::string name;
  std::string help;
  // The rest is for inputs.
  std::vector<std::vector<Axis>> shapes{};  // The accepted shapes. If empty, any.
  DType type = DType::float32;              // What to assume where there is no file to tell.
  bool is_strict = false;                   // Whether other types are converted to that one.
  int width = 0;        // The vector width of an OpenCL point. The array is flat, or has that last axis.
  std::string alias{};  // A shorter name.
  Use use = Use::array;
  bool is_flattened = false;  // Whether the input's shape makes no difference.

  /// Its name without the numbers of the nodes that it is in.
  std::string point() const { return name.substr(name.rfind('.', name.find_first_not_of("0123456789.")) + 1); }
  bool is_called(const std::string& word) const { return word == name || (!word.empty() && word == alias); }
};

/// The shape that the program's input gets. Throws InputError where the port does not take the one given.
Shape shape_for(const Port& port, const InputType& given);

/// Checks another node's output against the port, and makes the extents that the port requires constants.
Array reshaped_for(const Port& port, const Array& given, const std::string& source);

/// The array, ready to be broadcast with that shape. Differently named extents are refused before the run, but those of
/// two files may prove equal, so these lose their names and are compared in the run.
Array beside(const Shape& other, const Array& given);

/// The array in the type that the port needs. The run fails where that would change an integer.
Array converted_for(const Port& port, const Array& given, const std::string& source);

/// An example of an input that the port accepts.
InputType example_for(const Port& port);

}  // namespace weft::catalog
