// Parameters, work-items, operations and groups.
#include "frontends/graph/graphs.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

WEFT_DEVICE_SUITE(Nodes, all_devices);

// One node, from x to y, with the column in c and the row in r if the body names them.
Json one_kernel(const std::string& body, const std::string& more = "{}") {
  const std::string ids = body.find("r *") != body.npos || body.find("(r") != body.npos || body.find("+ r") != body.npos
                              ? "int c = get_global_id(0), r = get_global_id(1);\n"
                              : "int i = get_global_id(0);\n";
  Json kernel = Json::parse(
      R"({"io": {"x": {"data": "float", "type": "InputPoint"}, "y": {"data": "float", "type": "OutputPoint"}}})");
  kernel["body"] = ids + body;
  kernel.merge_patch(Json::parse(more));
  return {{"kernels", {{"k", kernel}}}, {"nodes", Json::parse(R"([[0, {"kernel": "k"}]])")}};
}

Buffer counting(const Extents& extents) {
  return eval(reshape(iota(Buffer(DType::float32, extents).size(), DType::float32), {extents.begin(), extents.end()}));
}

TEST_P(Nodes, GiveABodyItsScalarParameters) {
  const Json document =
      one_kernel("y[i] = gain * x[i] + by;",
                 R"({"params": {"gain": {"data": "float", "default": 2}, "by": {"data": "int", "default": 1}}})");
  EXPECT_THAT(run_graph(document, floats({1, 2}), device()).output.to_vector<float>(), ElementsAre(3, 5));
  EXPECT_THAT(run_graph(document, floats({1, 2}), device(), {"gain=0.5", "0.by=-1"}).output.to_vector<float>(),
              ElementsAre(-0.5, 0));
}

TEST(Graph, GivesParametersToABodyThatRunsAsWritten) {
  const Json document = one_kernel(
      "barrier(CLK_GLOBAL_MEM_FENCE); y[r * n + c] = gain * x[r * n + c];",
      R"({"params": {"gain": {"data": "float", "default": 2}, "n": {"data": "int"}}, "workitems": ["n", 2]})");
  const Buffer y = run_graph(document, counting({6}), Device("opencl"), {"n=3"}).output;
  EXPECT_EQ(y.extents(), Extents({2, 3}));
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(0, 2, 4, 6, 8, 10));
}

TEST(Graph, RefusesParametersThatDoNotFit) {
  const auto with = [](const char* more) { return one_kernel("y[i] = n;", more); };
  const Json plain = with(R"({"params": {"n": {"data": "uchar"}}})");
  const Device device("reference");
  EXPECT_REFUSED(run_graph(plain, floats({1}), device),
                 "node 0 (k): the parameter 'n' has no default, so it must be set");
  EXPECT_REFUSED(run_graph(plain, floats({1}), device, {"n=256"}),
                 "0.n must be a whole number from 0 to 255, not '256'");
  EXPECT_REFUSED(open(with(R"({"params": {"n": {"data": "int", "default": 0.5}}})")),
                 "/kernels/k/params/n/default: n must be a whole number");
  EXPECT_REFUSED(open(with(R"({"params": {"n": {"data": "float4"}}})")), "a parameter is one number");
  EXPECT_REFUSED(open(with(R"({"params": {"n": {"data": "float"}}, "workitems": "n"})")),
                 "'n' is not a parameter of an integer type");
  EXPECT_REFUSED(open(one_kernel("y[r * 2 + c] = 1;", R"({"workitems": 4})")),
                 "uses dimension 1, so \"workitems\" must be a list of 2");
  Json twice = plain;
  twice["nodes"].push_back({1, {{"kernel", "k"}}});
  EXPECT_REFUSED(catalog::Settings(open(twice).parameters, std::vector<std::string>{"n=1"}),
                 "several nodes have the parameter 'n'; name one, as in 0.n or 1.n");
}

TEST(GraphFile, KeepsKeysThatWereOnceItsAuthorsOwn) {
  Json document = changed("/kernels/scale/params", R"("see my notes")");
  document["groups"] = {"first", "second"};
  document["nodes"][1]["group"] = "first";
  EXPECT_THAT(run_graph(document, floats({1, 2}), Device("cpu")).output.to_vector<float>(), ElementsAre(9));
}

TEST_P(Nodes, TakeTheirWorkItemsFromParameters) {
  const Json document = one_kernel("for (int k = 0; k < n; ++k) y[r * n + c] += x[r * n + k] * x[k * n + c];",
                                   R"({"params": {"n": {"data": "int", "default": 2}}, "workitems": ["n", "n"]})");
  const Buffer square = run_graph(document, counting({2, 2}), device()).output;
  EXPECT_EQ(square.extents(), Extents({2, 2}));
  EXPECT_THAT(square.to_vector<float>(), ElementsAre(2, 3, 6, 11));
  EXPECT_EQ(run_graph(document, counting({9}), device(), {"n=3"}).output.to_vector<float>().back(), 111);
}

TEST_P(Nodes, LiftBodiesThatFindTheirOwnPlaceInTheOutput) {
  const char* const width = R"({"params": {"n": {"data": "int", "default": 4}}})";
  const auto result = [&](const std::string& body) {
    const Json document = one_kernel(body, width);
    EXPECT_THAT(testing::open(document).unlifted, ElementsAre()) << body;
    return run_graph(document, counting({2, 4}), device()).output.to_vector<float>();
  };
  EXPECT_THAT(result("y[r * n + c] = 1; y[r * n + c] += x[r * n + c];"), ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
  EXPECT_THAT(result("y[c * 2 + r] = x[r * n + c];"), ElementsAre(0, 4, 1, 5, 2, 6, 3, 7));
  EXPECT_THAT(result("if (c < n / 2) y[r * (n / 2) + c] = x[r * n + 2 * c + 1];"), ElementsAre(1, 3, 5, 7, 0, 0, 0, 0));
  EXPECT_THAT(result("if (c > 0 && c < n - 1) y[r * (n - 2) + c - 1] = x[r * n + c];"),
              ElementsAre(1, 2, 5, 6, 0, 0, 0, 0));
  EXPECT_THAT(result("if (i % 2 == 1) y[i / 2] = x[i];"), ElementsAre(1, 3, 5, 7, 0, 0, 0, 0));
}

TEST(Graph, ScattersOnlyTheLanesThatAreWritten) {
  const Json document =
      one_kernel("if (i & 1) y[i / 2].y = x[i]; else y[i / 2].x = -x[i];", R"({"io": {"y": {"data": "float2"}}})");
  EXPECT_THAT(run_graph(document, floats({1, 2, 3, 4}), Device("cpu")).output.to_vector<float>(),
              ElementsAre(-1, 2, -3, 4, 0, 0, 0, 0));
}

TEST(Graph, FailsAWriteOutOfRangeAndARace) {
  const Json document = one_kernel("y[r * n + c] += 1;", R"({"params": {"n": {"data": "int"}}})");
  EXPECT_ERROR(RunError, run_graph(document, counting({2, 4}), Device("cpu"), {"n=5"}),
               "it writes element 8 of 'y', which has 8");
  EXPECT_ERROR(RunError, run_graph(document, counting({2, 4}), Device("cpu"), {"n=3"}),
               "2 work-items change one element of 'y'");
}

// Nodes of programs, each of which feeds the next.
Json operations(const std::vector<std::string>& nodes) {
  Json document{{"arrows", Json::array()}};
  for (const std::string& node : nodes) {
    const std::size_t id = document["nodes"].size();
    document["nodes"].push_back({id, node[0] == '{' ? Json::parse(node) : Json{{"use", node}}});
    if (id > 0) document["arrows"].push_back({{"output", {id - 1, "y"}}, {"input", {id, "x"}}});
  }
  return document;
}

TEST_P(Nodes, HaveReductionsScansAndSortsAsNodes) {
  const Buffer x = Buffer::copy_of(std::vector<double>{3, -1, 4, 2});
  for (const auto& [name, expected] : std::map<std::string, std::vector<double>>{{"scale", {6, -2, 8, 4}},
                                                                                 {"absolute", {3, 1, 4, 2}},
                                                                                 {"threshold", {3, 0, 4, 2}},
                                                                                 {"shift", {3, 3, -1, 4}},
                                                                                 {"cumulative-sum", {3, 2, 6, 8}},
                                                                                 {"sort", {-1, 2, 3, 4}},
                                                                                 {"sum", {8}},
                                                                                 {"mean", {2}},
                                                                                 {"median", {2.5}},
                                                                                 {"minimum", {-1}},
                                                                                 {"maximum", {4}}})
    EXPECT_EQ(run_graph(operations({name}), x, device()).output.to_vector<double>(), expected) << name;
  EXPECT_THAT(run_graph(operations({"sum"}), counting({2, 3}), device(), {"axis=1"}).output.to_vector<float>(),
              ElementsAre(3, 12));
}

TEST(Graph, BroadcastsOneNumberInArithmetic) {
  for (const auto& [name, first] :
       std::map<std::string, float>{{"add", 4}, {"subtract", -2}, {"multiply", 3}, {"divide", 1 / 3.0F}}) {
    Json document = operations({"absolute", "mean"});
    document["nodes"].push_back({2, {{"use", name}}});
    document["arrows"].push_back({{"output", {0, "y"}}, {"input", {2, "a"}}});
    document["arrows"].push_back({{"output", {1, "y"}}, {"input", {2, "b"}}});
    EXPECT_EQ(run_graph(document, floats({1, 5}), Device("cpu")).output.to_vector<float>()[0], first) << name;
  }
}

TEST(Graph, ConvertsWhatAProgramGivesToAKernel) {
  Json document = operations({"absolute", R"({"kernel": "k"})"});
  document["kernels"] = one_kernel("y[i] = x[i];", R"({"io": {"x": {"data": "int"}}})")["kernels"];
  EXPECT_THAT(run_graph(document, floats({-3}), Device("cpu")).output.to_vector<float>(), ElementsAre(3));
  EXPECT_REFUSED(run_graph(document, floats({0.5}), Device("cpu")),
                 "0.y holds float32 values that 'x' cannot take exactly as int32");
}

TEST_P(Nodes, UseAGroupAsANode) {
  Json document = operations({R"({"group": "twice"})", R"({"group": "twice", "set": {"0.factor": 10}})"});
  document["groups"]["twice"] = operations({"scale", "absolute"});
  const Outcome outcome = run_graph(document, floats({-1, 2}), device(), {"0.0.offset=1"});
  EXPECT_THAT(outcome.output.to_vector<float>(), ElementsAre(10, 50));
  EXPECT_TRUE(outcome.kernels == 1 || GetParam().name == "reference") << outcome.kernels;
}

TEST(Graph, NamesAGroupsPortsAndFaults) {
  Json document = operations({R"({"group": "g"})"});
  EXPECT_REFUSED(open(document), "/nodes/0/1/group: unknown group 'g'");
  document["groups"]["g"] = operations({"scale", "sum"});
  document["groups"]["g"]["outputs"] = Json::parse(R"([[0, "y"]])");
  const catalog::Entry entry = open(document);
  EXPECT_EQ(entry.inputs.at(0).name, "0.0.x");
  EXPECT_EQ(entry.inputs.at(0).alias, "x");
  EXPECT_EQ(entry.outputs.size(), 2);
  document["groups"]["g"] = one_kernel("y[i] = nowhere;");
  EXPECT_REFUSED(open(document), "g.json: node 0 (g): node 0 (k): body, line 2, column 8");
}

TEST(GraphFile, RefusesGroupsThatMultiplyPastTheLimit) {
  Json document = operations({"scale"});
  for (int depth = 0; depth < 8; ++depth) {
    Json outer = operations(std::vector<std::string>(20, R"({"group": "g"})"));
    outer["groups"]["g"] = document;
    document = outer;
  }
  EXPECT_REFUSED(open(document), "with those in its groups, it has over 10000 nodes");
}

}  // namespace
}  // namespace weft::testing
