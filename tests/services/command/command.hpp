// The built command, through a shell.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include "spectra/files.hpp"
#include "support/buffers.hpp"
#include "support/scratch.hpp"

namespace weft::testing {

class Command : public ::testing::Test {
 protected:
  /// Runs the line in the scratch folder, where `weft` is the command and has a cache of its own.
  int shell(const std::string& line) const {
    const int status =
        std::system(fmt::format("cd '{}' && export WEFT_CACHE=cache && weft() {{ '{}' \"$@\"; }} && ({}) >out 2>err",
                                scratch.folder().string(), WEFT_COMMAND, line)
                        .c_str());
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  std::string output_of(const std::string& words) const {
    EXPECT_EQ(shell("weft " + words), 0) << scratch.read("err");
    return scratch.read("out");
  }

  void expect_refusal(const std::string& line, const std::string& saying, int status = 2) const {
    scratch.write("kept.npy", "earlier");
    EXPECT_EQ(shell(line + (line.find(" -o ") == std::string::npos ? " -o kept.npy" : "")), status) << line;
    EXPECT_THAT(scratch.read("err"), ::testing::HasSubstr(saying));
    EXPECT_EQ(scratch.read("kept.npy"), "earlier");
  }

  Buffer save(const std::string& name, DType type, const Extents& extents) const {
    std::mt19937 random(1);
    Buffer elements = random_buffer(type, extents, random);
    AtomicFile file(scratch / name);
    formats::write_array(file, elements);
    file.commit();
    return elements;
  }

  Buffer load(const std::string& name) const { return spectra::read_array(scratch / name).array; }

  Scratch scratch;
};

}  // namespace weft::testing
