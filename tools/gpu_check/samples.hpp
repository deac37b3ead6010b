// The standard programs and the primitives, with made-up inputs.
#pragma once

#include <string>
#include <vector>

#include "weft/weft.hpp"

namespace weft::check {

struct Sample {
  std::string name;
  Program program;
  std::vector<Argument> arguments;
};

/// Quick on the reference device, yet of several groups and with ragged ends. Some names come more than once.
std::vector<Sample> small_samples();
/// Those that are timed. The first three are also in hand_written.cu and peers.py.
std::vector<Sample> large_samples();

/// How the device's results differ from the reference's, or nothing.
std::string disagreement(const Sample& sample, const Device& device);

}  // namespace weft::check
