// The control module. Every group holds all bodies and moves them; only the forces are shared out.
#include <algorithm>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <weft/module.hpp>

namespace {

using weft::DType;

constexpr int columns = 7;  // x, y, z, vx, vy, vz and the mass.

std::vector<float> read_bodies(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::vector<float> numbers;
  std::size_t rows = 0;
  for (std::string line; std::getline(file, line);) {
    std::ranges::replace(line, ',', ' ');
    std::istringstream cells(line);
    for (float number = 0; cells >> number;) numbers.push_back(number);
    if (numbers.size() != ++rows * columns || !cells.eof())
      throw std::runtime_error(path + ":" + std::to_string(rows) + ": a row must be 7 numbers");
  }
  return numbers;
}

void write_bodies(const std::string& path, std::span<const float> numbers) {
  std::ofstream file(path);
  file << std::setprecision(9);
  for (std::size_t k = 0; k < numbers.size(); ++k) file << numbers[k] << ((k + 1) % columns == 0 ? '\n' : ',');
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

// The first group's numbers, in all groups.
std::span<float> share(weft::Module& module, const std::vector<float>& numbers) {
  const auto count = module.create("count", DType::int64, {1}).mutable_values<std::int64_t>();
  count[0] = std::ssize(numbers) / columns;
  module.broadcast("count");
  const auto bodies = module.create("bodies", DType::float32, {count[0], columns}).mutable_values<float>();
  std::ranges::copy(numbers, bodies.begin());
  module.broadcast("bodies");
  return bodies;
}

// Drift, kick and drift.
void simulate(weft::Module& module, std::span<float> bodies) {
  const std::int64_t count = std::ssize(bodies) / columns;
  const auto dt = static_cast<float>(module.attribute("dt", 0.001));
  const auto places = module.create("places", DType::float32, {count, 4}).mutable_values<float>();
  const auto pull = module.create("pull", DType::float32, {count, 4}).values<float>();
  module.create("softening", DType::float32, {1}).mutable_values<float>()[0] =
      static_cast<float>(module.attribute("softening", 0.01));

  for (int step = 0; step < module.attribute("steps", 1); ++step) {
    for (std::int64_t i = 0; i < count; ++i) {
      const std::span<float> body = bodies.subspan(i * columns, columns);
      for (int axis = 0; axis < 3; ++axis) places[4 * i + axis] = body[axis] + body[3 + axis] * (dt / 2);
      places[4 * i + 3] = body[6];
    }
    module.round(count, {"pull"});
    module.all_to_all("pull");
    for (std::int64_t i = 0; i < count; ++i) {
      const std::span<float> body = bodies.subspan(i * columns, columns);
      for (int axis = 0; axis < 3; ++axis) {
        body[3 + axis] += pull[4 * i + axis] * dt;
        body[axis] = places[4 * i + axis] + body[3 + axis] * (dt / 2);
      }
    }
  }
}

}  // namespace

int main(int count, char** words) try {
  weft::Module module;
  const bool is_first = module.whoami().group == 0;
  if (is_first && (count != 4 || std::string(words[2]) != "-o"))
    throw std::runtime_error("usage: weft cluster nbody.xml BODIES.csv -o MOVED.csv");
  const std::span<float> bodies = share(module, is_first ? read_bodies(words[1]) : std::vector<float>());
  simulate(module, bodies);
  if (is_first) write_bodies(words[3], bodies);
} catch (const std::exception& error) {
  std::cerr << "control: " << error.what() << '\n';
  return 1;
}
