#include "services/workers/worker.hpp"

#include <gmock/gmock.h>

namespace weft::workers {
namespace {

using Breach = Watchdog::Breach;

Process::Setup shell(const std::string& line) { return {.command = {"bash", "-c", line}}; }

Breach first_breach(const std::string& line, Watchdog::Limits limits) {
  const Worker worker(shell(line));
  Watchdog watchdog(worker, limits);
  Breach breach = Breach::none;
  while (breach == Breach::none && !worker.process.ends_within(std::chrono::milliseconds(20)))
    breach = watchdog.check();
  return breach;
}

TEST(Worker, CarriesPacketsWithTheirArrays) {
  Worker echo(shell("cat <&$WEFT_CHANNEL >&$WEFT_CHANNEL"));
  const std::vector<double> numbers(1000, 0.5);
  echo.channel.send({"head", {Buffer::view(numbers)}});
  const Packet back = echo.channel.receive().value_or(Packet{});
  EXPECT_EQ(back.head, "head");
  EXPECT_EQ(back.arrays.at(0).to_vector<double>(), numbers);
}

TEST(Worker, EndsItsChannelThoughAChildHoldsIt) {
  Worker worker(shell("sleep 100 & exit 3"));
  EXPECT_FALSE(worker.channel.receive().has_value());
  EXPECT_EQ(worker.process.ending(), "exited with status 3");
}

TEST(Watchdog, NamesTheLimitThatIsPassed) {
  EXPECT_EQ(first_breach("sleep 30", {.stall_seconds = 0.1}), Breach::stall);
  EXPECT_EQ(first_breach("sleep 30", {.seconds = 0.1}), Breach::time);
  EXPECT_EQ(first_breach("sleep 30", {.memory = 1}), Breach::memory);
  EXPECT_EQ(first_breach("sleep 0.1", {}), Breach::none);
}

}  // namespace
}  // namespace weft::workers
