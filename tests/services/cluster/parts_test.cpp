// What needs no MPI: the configuration file, seats, packets, dealing, and a checkpoint's files.
#include <fmt/core.h>

#include "base/failure.hpp"
#include "runtime/checkpoint/checkpoint.hpp"
#include "services/cluster/configuration.hpp"
#include "services/cluster/orders.hpp"
#include "services/cluster/worker_callbacks.hpp"
#include "support/buffers.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace weft::testing {
namespace {

namespace fs = std::filesystem;
using namespace cluster;
using runtime::Range;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Names = std::vector<std::string>;

// As Tsoi and Luk's paper prints it.
constexpr const char* printed = R"(<application name="myapp">
<module id="0" name="./myapp_m0"
 type="io" pe="cpu"> </module>
<module id="1" name="./myapp_m1"
 type="compute" pe="gpu"> </module>
<module id="2" name="./myapp_m2"
 type="compute" pe="fpga"> </module>
<group id="0" ofst="0" size="5">
  <worker module="0" ofst="0" size="0"></worker>
 <worker module="1" ofst="0" size="3"></worker>
 <worker module="2" ofst="3" size="2"></worker>
</group>
<group id="1" ofst="5" size="5">
 <worker module="0" ofst="0" size="0"></worker>
 <worker module="1" ofst="5" size="2"></worker>
 <worker module="2" ofst="7" size="3"></worker>
 <output id="0"></output>
</group>
</application>
)";

std::string edited(const std::string& from, const std::string& to, std::string text = printed) {
  return text.replace(text.find(from), from.size(), to);
}

class Configurations : public ::testing::Test {
 protected:
  Configurations() {
    for (const char* name : {"myapp_m0", "myapp_m1", "myapp_m2"})
      fs::permissions(scratch.write(name, ""), fs::perms::owner_all);
  }

  Configuration parse(const std::string& text) const {
    return ConfigurationFile(scratch.write("app.xml", text)).current();
  }

  Scratch scratch;
};

TEST_F(Configurations, ReadsThePapersFile) {
  const Configuration configuration = parse(printed);
  ASSERT_EQ(configuration.groups.size(), 2);
  EXPECT_EQ(configuration.total(), 10);
  EXPECT_FALSE(configuration.program);
  EXPECT_FALSE(configuration.groups[0].output);
  const GroupEntry& second = configuration.groups[1];
  EXPECT_EQ(second.output, 0);
  EXPECT_EQ(second.workers.at(0).kind, WorkerEntry::Kind::control);
  EXPECT_EQ(second.workers.at(2).share, (Range{7, 10}));
  EXPECT_EQ(second.workers.at(2).target, scratch / "myapp_m2");
  EXPECT_EQ(second.workers.at(2).attributes.at("pe"), "fpga");
}

TEST_F(Configurations, ReadsItAsEditorsSaveIt) {
  std::string wide = "\xff\xfe";
  for (const char letter : edited(R"(ofst="7")", R"(ofst="8")")) wide += {letter, '\0'};
  EXPECT_REFUSED(parse(wide), "app.xml:16: ");
  EXPECT_EQ(parse("\xef\xbb\xbf<?xml version='1.0'?>\r\n" + edited(R"(ofst="7")", "ofst=' 7 '")).total(), 10);
}

TEST_F(Configurations, NamesTheLineOfAFault) {
  for (const auto& [from, to, saying] : std::vector<std::array<std::string, 3>>{
           {R"(ofst="7" size="3")", R"(ofst="8" size="2")", ":16: there is a gap: no worker has the items 7 to 7"},
           {R"(ofst="7" size="3")", R"(ofst="7" size="2")", ":16: there is a gap: no worker has the items 9 to 9"},
           {R"(ofst="7" size="3")", R"(ofst="6" size="4")",
            ":16: this worker overlaps the one on line 15, from item 6"},
           {R"(ofst="7" size="3")", R"(ofst="7" size="4")", ":16: this worker's items 7 to 10 are not all its group's"},
           {"</application>", R"(<group id="2" ofst="11" size="1"><worker module="1"/></group></application>)",
            ":19: there is a gap: no group has the items 10 to 10"},
           {"</application>", R"(<group id="2" ofst="9" size="1"><worker module="1"/></group></application>)",
            ":19: this group overlaps the one on line 13"},
           {R"(module="2" ofst="3")", R"(module="7" ofst="3")", ":11: unknown module 7: no <module> has that id"},
           {"./myapp_m1", "./absent", ":4: unknown module './absent'"},
           {R"(<module id="2")", R"(<module id="1")", ":6: there are two modules with the id 1"},
           {R"(<group id="1")", R"(<group id="0")", ":13: there are two groups with the id 0"},
           {R"(type="io")", R"(type="oi")", ":2: unknown type 'oi'"},
           {R"(<output id="0"></output>)", R"(<outptu id="0"/>)", ":17: unknown element 'outptu'"},
           {R"(<output id="0">)", R"(<output id="4">)", ":17: no <group> has the id 4"},
           {"</group>", R"(<output id="1"/></group>)", ":8: the outputs from this group go round in a circle"},
           {R"(size="3")", R"(size="-3")", ":10: 'size' must be a whole number from 0 to 2^60, not '-3'"},
           {R"(size="3")", R"(size="3" size="4")", ":10: the attribute 'size' is given twice"},
           {R"(size="3")", R"(size="3" stall="soon")", ":10: 'stall' must be a number of seconds above 0"},
           {R"(ofst="0" size="0")", R"(ofst="0" size="1")", ":9: a control worker computes nothing"},
           {R"(<worker module="0" ofst="0" size="0"></worker>)", "", ":8: each group needs one control worker"},
           {"./myapp_m0", "weft", ":10: with no control module"},
           {"</application>", "</application>\n<group/>", ":20: <group> stands outside the <application>"},
           {"</worker>", "<output/></worker>", ":9: <output> cannot stand inside <worker>"},
           {"<application", R"(<application weft="2")",
            ":1: the application has format version 2, and this Weft reads"},
           {R"(size="3")", R"(size="3" weft-pin="0")", ":10: 'weft-pin' is not yours to use"},
           {"</group>", "</gruop>", ":12: this is not XML"}})
    EXPECT_REFUSED(parse(edited(from, to)), "app.xml" + saying);
}

TEST_F(Configurations, TakesTheNearestAttribute) {
  const Configuration configuration = parse(R"(<application a="0" b="0" c="0" d="0">
    <module id="0" name="price" type="compute" a="1" b="1" c="1"/>
    <group id="5" a="2" b="2"><worker module="0" a="3"/></group></application>)");
  EXPECT_EQ(configuration.total(), 0);
  EXPECT_EQ(configuration.program.value().attributes, (Attributes{{"a", "3"}, {"b", "2"}, {"c", "1"}, {"d", "0"}}));
}

TEST_F(Configurations, PassesOverAnEditThatCannotBeTakenUp) {
  ConfigurationFile file(scratch.write("app.xml", printed));
  EXPECT_FALSE(file.reload());
  for (const auto& [text, saying] : std::vector<std::array<std::string, 2>>{
           {"<application", "this is not XML"},
           {edited(R"(<group id="1")", R"(<group id="2")"), "cannot change during a run"},
           {edited(R"(ofst="5" size="5")", R"(ofst="5" size="6")", edited(R"("7" size="3")", R"("7" size="4")")),
            "must still add up to 10"}}) {
    scratch.write("app.xml", text);
    ::testing::internal::CaptureStderr();
    EXPECT_FALSE(file.reload() || file.reload());
    EXPECT_THAT(::testing::internal::GetCapturedStderr(), HasSubstr(saying));
    EXPECT_EQ(file.text(), printed);
  }
  scratch.write("app.xml", edited(R"(pe="fpga")", R"(pe="cpu")"));
  EXPECT_TRUE(file.reload());
}

TEST(Packets, CarryAnOrderAndLeaveItsArraysInPlace) {
  const Buffer x = Buffer::copy_of(std::vector{1.5F, 2.5F});
  const Packet packet = pack(Order(cluster::Run{3, 4, {{{"x", x}, {"k", std::int16_t{-7}}}}}));
  const auto run = std::get<cluster::Run>(unpack<Order>(packet));
  EXPECT_EQ(run.round, 4);
  EXPECT_EQ(std::get<Buffer>(run.task.arguments.at(0).value).data(), x.data());
  EXPECT_EQ(std::get<Scalar>(run.task.arguments.at(1).value).bits(), Scalar(std::int16_t{-7}).bits());
  for (std::size_t size = 0; size < packet.head.size(); ++size)
    EXPECT_ERROR(RunError, unpack<Order>({packet.head.substr(0, size), packet.arrays}), "a message is damaged");
  EXPECT_ERROR(RunError, unpack<Order>({packet.head}), "a message is damaged");
}

TEST(Packets, CarryAnErrorWithItsKind) {
  EXPECT_EQ(unpack_outcome<int>(pack_outcome([] { return 5; })), 5);
  EXPECT_REFUSED(unpack_outcome<int>(pack_outcome([]() -> int { throw InputError("no"); }), "far: "), "far: no");
  EXPECT_ERROR(RunError, unpack_outcome<int>(pack_outcome([]() -> int { throw std::bad_alloc(); })), "out of memory");
}

// A letter for the hand that has done each item. The hand `failing` does none.
std::string dealt(const runtime::Work::Terms& terms, std::vector<Demand::Worker>& records, std::size_t failing = 9,
                  bool can_reassign = true) {
  std::string owners(terms.range.end, '.');
  const auto compute = [&](std::size_t worker, Range range) {
    if (worker == failing) throw RunError("it is broken");
    const bool is_known = std::ranges::count(terms.known, range) > 0;
    for (char& owner : std::span(owners).subspan(range.begin, range.length()))
      owner = owner != '.' ? '!' : is_known ? 'k' : static_cast<char>('a' + worker);
  };
  balance_over({2, [](std::size_t) { return true; }, compute, can_reassign}, terms, {}, records);
  return owners;
}

TEST(Dealing, KeepsPinnedRangesForTheirWorkers) {
  std::vector<Demand::Worker> records;
  const runtime::Work::Terms terms{.range = {2, 10}, .pinned = {{1, {2, 5}}, {0, {5, 9}}, {1, {9, 10}}}};
  EXPECT_EQ(dealt(terms, records), "..bbbaaaab");
  EXPECT_EQ(dealt(terms, records, 1), "..aaaaaaaa");
  EXPECT_EQ(records[1].taken, 0);
  EXPECT_ERROR(RunError, dealt(terms, records, 1, false), "it is broken");
}

TEST(Dealing, GivesKnownRangesWholeAndCountsThemForNone) {
  std::vector<Demand::Worker> records;
  EXPECT_EQ(dealt({.range = {0, 10}, .pinned = {{0, {0, 5}}, {1, {5, 10}}}, .known = {{3, 7}, {9, 10}}}, records),
            "aaakkkkbbk");
  EXPECT_EQ(records[0].taken + records[1].taken, 5);
}

TEST(Journals, KeepWhatWasWholeAtACrash) {
  const Scratch scratch;
  const Buffer rows = Buffer::copy_of(std::vector{1, 2, 3});
  runtime::Journal(scratch / "j").add("key", {0, 3}, {{{"y", rows}}});
  const std::size_t first = fs::file_size(scratch / "j");
  runtime::Journal(scratch / "j").add("key", {3, 6}, {{{"y", rows}}});
  const std::string both = scratch.read("j");
  for (std::size_t at = first; at < both.size(); ++at) {
    std::string flipped = both;
    flipped[at] ^= 0x40;
    for (const std::string& bytes : {both.substr(0, at), flipped})
      ASSERT_THAT(runtime::Journal(scratch.write("j", bytes)).ranges("key"), ElementsAre(Range{0, 3})) << at;
  }
  runtime::Journal(scratch / "j").add("key", {4, 7}, {{{"y", rows}}});
  const runtime::Journal journal(scratch / "j");
  EXPECT_TRUE(same_bits(journal.find("key", {4, 7}).value().outputs.at(0).second, rows));
  EXPECT_THAT(journal.ranges("other"), IsEmpty());
}

TEST(Checkpoints, RefuseAFolderThatIsNotTheirs) {
  const Scratch scratch;
  {
    const runtime::Checkpoint first(scratch / "a", "one");
    EXPECT_REFUSED(runtime::Checkpoint(scratch / "a", "one"), "is in use by a run that has not ended");
    scratch.write("a/state", "rubbish");
    EXPECT_REFUSED(first.recall("state"), "state is damaged; remove it");
  }
  EXPECT_REFUSED(runtime::Checkpoint(scratch / "a", "two"), "is of other inputs, settings or another program");
  EXPECT_REFUSED(runtime::Checkpoint(scratch.folder(), "one"), "holds other files, and no checkpoint");
  scratch.write("a/weft-checkpoint", "weft-checkpoint 99 one\n");
  EXPECT_REFUSED(runtime::Checkpoint(scratch / "a", "one"), "has version 99, which needs a later Weft");
}

}  // namespace
}  // namespace weft::testing
