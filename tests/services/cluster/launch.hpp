// The built command, under mpirun.
#pragma once

#include <fmt/format.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "base/process.hpp"
#include "services/command/command.hpp"

namespace weft::testing {

constexpr const char* mpirun = "WEFT_TEST_SECONDS=200 '" MPIRUN "'";

/// Whether it comes true in a minute or so.
inline bool eventually(const std::function<bool()>& is_true) {
  for (int attempt = 0; attempt < 6000; ++attempt) {
    if (is_true()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

inline bool is_alive(pid_t id) {
  std::string line;
  return std::getline(std::ifstream(fmt::format("/proc/{}/stat", id)), line) && line.find(") Z ") == std::string::npos;
}

template <class T>
std::vector<T> all_in(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<T>(words), {}};
}

class Cluster : public Command {
 protected:
  /// Each rank leaves its process id in `rank-N`.
  static std::string line_for(int ranks, const std::string& words) {
    return fmt::format(
        R"({} -n {} sh -c 'echo $$ >rank-${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}; exec "$0" "$@"' '{}' cluster {})",
        mpirun, ranks, WEFT_COMMAND, words);
  }

  void run(int ranks, const std::string& words) const {
    EXPECT_EQ(shell(line_for(ranks, words + " --report report.json")), 0) << words << '\n' << errors();
  }

  void expect_failure(int ranks, const std::string& words, const std::string& saying, int status = 2) const {
    EXPECT_EQ(shell(line_for(ranks, words)), status) << words;
    EXPECT_EQ(count_in(errors(), saying), 1) << saying << '\n' << errors();
    EXPECT_EQ(count_in(errors(), "weft: ") - count_in(errors(), "weft: warning"), 1) << errors();
  }

  std::string errors() const { return scratch.read("err"); }

  static int count_in(const std::string& text, const std::string& words) {
    int count = 0;
    for (std::size_t at = text.find(words); at != std::string::npos; at = text.find(words, at + 1)) ++count;
    return count;
  }

  /// Of the last `run`.
  std::vector<std::int64_t> shares() const {
    std::vector<std::int64_t> items;
    for (const auto report = nlohmann::json::parse(scratch.read("report.json")); const auto& worker : report["workers"])
      items.push_back(worker["items"]);
    return items;
  }

  void expect_same(const std::string& got, const std::string& wanted) const {
    EXPECT_FALSE(scratch.read(wanted).empty()) << wanted;
    EXPECT_TRUE(scratch.read(got) == scratch.read(wanted)) << got << " is not " << wanted;
  }

  void expect_near(const std::string& got, const std::string& wanted, double tolerance) const {
    const Buffer error = eval(max(abs(cast(array(load(got)) - array(load(wanted)), DType::float64))));
    EXPECT_LT(error.values<double>()[0], tolerance);
  }

  /// Two groups of two workers of a standard program. The sizes are the workers'.
  static std::string application_of(const std::string& program, const std::array<int, 4>& sizes,
                                    const std::string& in_second_group = "") {
    const auto [a, b, c, d] = sizes;
    return fmt::format(R"(<application><module id="1" name="{}" type="compute" pe="cpu"/>
      <group id="0" ofst="0" size="{}"><worker module="1" ofst="0" size="{}"/><worker module="1" ofst="{}" size="{}"/>
      </group><group id="1" ofst="{}" size="{}"><worker module="1" ofst="{}" size="{}" stall="2"/>
      <worker module="1" ofst="{}" size="{}"/>{}</group></application>)",
                       program, a + b, a, a, b, a + b, c + d, a + b, c, a + b + c, d, in_second_group);
  }
};

}  // namespace weft::testing
