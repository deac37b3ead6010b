#include "frontends/graph/graph.hpp"

#include "frontends/graph/graphs.hpp"
#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using ::testing::HasSubstr;

TEST(GraphFile, NamesThePathOfAFault) {
  for (const auto& [path, value, words] : std::vector<std::array<std::string, 3>>{
           {"/weft", "2", "g.json: /weft: it has format version 2"},
           {"/nodes", "{}", "/nodes: it must be a list"},
           {"/nodes/1/id", "0", "two nodes have the id 0"},
           {"/nodes/1/kernel", R"("pair")", "did you mean 'pairs'?"},
           {"/nodes/1/use", R"("blur")", "/nodes/1: a node has exactly one of"},
           {"/nodes/0/1/set/j", "1", "/nodes/0/1/set"},
           {"/kernels/scale/io/x/data", R"("float3")", "/kernels/scale/io/x/data: 'float3' is not one of"},
           {"/kernels/scale/io/x/type", R"("In")", "InputPoint or OutputPoint, not 'In'"},
           {"/kernels/scale/io/a); b", "{}", "a point's name is a variable in the body"},
           {"/kernels/scale/io/y/type", R"("InputPoint")", "it has no OutputPoint"},
           {"/kernels/pairs/body", R"("\nz[0] = q;")", "node 1 (pairs): body, line 2, column 8"},
           {"/arrows/0/input/0", "7", "/arrows/0/input/0: there is no node 7"},
           {"/arrows/0/input/1", R"("q")", "/arrows/0: node 1 (pairs): unknown input 'q'"},
           {"/arrows/1", R"({"output": [0, "y"], "input": [1, "p"]})", "1.p has an arrow already"},
           {"/arrows/1", R"({"output": [1, "z"], "input": [0, "x"]})", "a cycle: 0 -> 1 -> 0"}}) {
    const Json document = changed(path, value);
    EXPECT_REFUSED(open(document), words);
  }
}

TEST(GraphFile, RefusesWhatIsPastItsLimitsOrNotJson) {
  EXPECT_REFUSED(graph::parse_graph(std::string(100'000, '['), "g"), "nested more than 32 deep");
  EXPECT_REFUSED(graph::parse_graph(std::string(graph::max_file_bytes + 1, ' '), "g"), "over the limit");
  EXPECT_REFUSED(graph::parse_graph(R"({"nodes": [], "nodes": []})", "g"), "the key \"nodes\" twice");
  EXPECT_REFUSED(graph::parse_graph("{\n\"nodes\": [,", "g"), "line 2, column 11");
}

TEST(GraphFile, IsWrittenBackWithAVersionAndUnknownKeys) {
  const Json written = Json::parse(graph::parse_graph(changed("/author", R"("me")").dump(), "g").document);
  EXPECT_EQ(written["weft"], 1);
  EXPECT_EQ(written["author"], "me");
  EXPECT_EQ(written["nodes"][1], Json::parse(R"([1, {"kernel": "pairs", "position": [40, 2]}])"));
}

TEST(GraphFile, KeepsNamesAsTextInADrawing) {
  Json document = changed("/nodes/1/kernel", R"("a\"]; b")");
  document["kernels"]["a\"]; b"] = document["kernels"]["pairs"];
  EXPECT_THAT(graph::print_dot(graph::parse_graph(document.dump(), "g")), HasSubstr(R"x(label="node 1 (a\"]; b)")x"));
  EXPECT_THAT(run_graph(document, floats({1, 2}), Device("cpu")).output.to_vector<float>(), ElementsAre(9));
}

TEST(Graph, HasAPortForEachFreePoint) {
  const catalog::Entry entry = open(changed("/nodes/0/1/set", "{}"));
  ASSERT_EQ(entry.inputs.size(), 2);
  EXPECT_EQ(entry.inputs[0].name, "0.k");
  EXPECT_EQ(entry.inputs[1].name, "0.x");
  EXPECT_EQ(entry.outputs.at(0).alias, "z");
}

TEST(Graph, RefusesElementsThatDoNotFit) {
  const Device device("reference");
  EXPECT_REFUSED(run_graph(changed("/kernels/pairs/io/p/data", R"("int2")"), floats({1, 2}), device),
                 "0.y gives float, but 1.p takes int2");
  EXPECT_REFUSED(run_graph(two_nodes(), floats({1, 2, 3}), device), "'p' is float2, but is given 3 numbers");
}

WEFT_DEVICE_SUITE(Graphs, all_devices);

TEST_P(Graphs, FuseAcrossAChangeOfWidth) {
  const Outcome outcome = run_graph(two_nodes(), floats({1, 2, 3, 4}), device(), {"0.k=10"});
  EXPECT_THAT(outcome.output.to_vector<float>(), ElementsAre(30, 70));
  EXPECT_TRUE(outcome.kernels == 1 || GetParam().name == "reference") << outcome.kernels;
}

TEST(Graph, FusesCostlyWorkIntoAWiderNode) {
  const Json document = changed("/kernels/scale/body", R"("int i = get_global_id(0); y[i] = k[0] * sqrt(x[i]);")");
  const Outcome outcome = run_graph(document, floats({1, 4, 9, 16}), Device("cpu"));
  EXPECT_THAT(outcome.output.to_vector<float>(), ElementsAre(9, 21));
  EXPECT_EQ(outcome.kernels, 1);
}

TEST_P(Graphs, HoldStandardAndSavedPrograms) {
  const Array v = input("v", DType::float32, {"n"});
  Json document = changed("/nodes/1", R"([1, {"use": "denoise", "set": {"levels": 2, "wavelet": "haar"}}])");
  document["nodes"].push_back(Json::parse(Program({v}, {{"w", v + parameter("by", 1.0F)}}).save_graph())["nodes"][0]);
  document["nodes"][2][0] = 2;
  document["arrows"] = Json::parse(R"([{"output": [0, "y"], "input": [1, "signal"]},
                                       {"output": [1, "denoised"], "input": [2, "v"]}])");
  std::mt19937 random(1);
  const Buffer x = random_buffer(DType::float32, {100}, random);
  const Buffer denoised = eval(library::denoise(array(x) * 3, {.wavelet = "haar", .levels = 2}), device());
  const Buffer got = run_graph(document, x, device(), {"2.by=5"}).output;
  for (int k = 0; k < 100; ++k) EXPECT_NEAR(got.values<float>()[k], denoised.values<float>()[k] + 5, 1e-4);
}

}  // namespace
}  // namespace weft::testing
