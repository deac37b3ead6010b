// The standard programs and the primitives, with made-up inputs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "weft/weft.hpp"

namespace weft::check {

struct Sample {
  std::string name;
  Program program;
  std::vector<Argument> arguments;
  bool is_exact = false;  // Whether the language promises the same bits on every device.
};

/// Quick on the reference device, yet of several groups and with ragged ends. Some names come more than once.
std::vector<Sample> small_samples();
/// Of odd sizes, and larger than the buffers through which arrays are copied. The reference takes seconds for each.
std::vector<Sample> large_samples();
/// Each NAME.json in the folder, with a file NAME/PORT.npy for each input.
std::vector<Sample> saved_samples(const std::filesystem::path& folder);
/// Some are also in hand_written.cu and peers.py.
std::vector<Sample> timed_samples();

/// How the device's results differ from the reference's, or nothing.
std::string disagreement(const Sample& sample, const Device& device);

}  // namespace weft::check
