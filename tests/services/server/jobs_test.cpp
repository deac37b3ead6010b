// The queue, and the command as its client.
#include <random>

#include "base/environment.hpp"
#include "services/server/fixture.hpp"
#include "support/devices.hpp"

namespace weft::testing {
namespace {

using ::testing::HasSubstr;

class Jobs : public WithServer {
 protected:
  Json request_for(const Json& program, const std::vector<float>& x, int priority = 0) {
    Json request{{"program", program}, {"priority", priority}};
    request["inputs"].push_back({{"file", server->upload("x.bin", bytes_of(x))}});
    request["outputs"].push_back({{"name", "y.bin"}});
    return request;
  }
  std::string submit(const Json& program, const std::vector<float>& x, int priority = 0) {
    return server->api->ask("POST", "/api/jobs", request_for(program, x, priority)).at("id");
  }
  Json job(const std::string& id) { return server->api->ask("GET", "/api/jobs/" + id); }
  Json end_of(const std::string& id) {
    EXPECT_TRUE(eventually([&] { return !job(id)["ended"].is_null(); }));
    return job(id);
  }
  std::string result_of(const std::string& id) {
    EXPECT_EQ(end_of(id)["state"], "done") << job(id);
    return server->api->send("GET", "/api/jobs/" + id + "/results/0", "", "");
  }
};

TEST_F(Jobs, AllThatAreAcceptedEndRightAndOnceAcrossRepeatedKills) {
  const std::string program = start().store(doubling);
  std::mt19937 random(1);
  std::vector<std::string> ids;
  std::map<std::string, Json> ends;
  std::size_t interrupted = 0;
  for (int life = 0; life < 10; ++life) {
    const std::string blocker = submit(endless, {1}, 1);
    while (ids.size() < 20U * (life + 1)) ids.push_back(submit(program, {static_cast<float>(ids.size())}));
    server->api->ask("POST", "/api/jobs/" + blocker + "/cancel");
    end_of(ids[ids.size() - 20 + random() % 10]);
    for (const Json& each : server->api->ask("GET", "/api/jobs")) {
      if (each["state"] == "done") ends.emplace(each["id"], each["ended"]);
      interrupted += each["ended"].is_null() ? 1 : 0;
    }
    start();
  }
  EXPECT_GT(interrupted, 0);
  for (float k = 0; const std::string& id : ids) EXPECT_EQ(result_of(id), bytes_of({2 * k++}));
  for (const auto& [id, time] : ends) EXPECT_EQ(job(id)["ended"], time);
  EXPECT_EQ(metric(R"(jobs{state="done"})"), 200);
}

TEST_F(Jobs, ADeviceRunsOneAtATimeByPriorityAndAFullQueueRefuses) {
  start({"--queue", "4"});
  const std::string blocker = submit(endless, {1});
  ASSERT_TRUE(eventually([&] { return job(blocker)["state"] == "running"; }));
  const std::string low = submit(doubling, {1}, -1);
  const std::string high = submit(doubling, {1}, 5);
  Json elsewhere = request_for(doubling, {4});
  elsewhere["device"] = "reference";
  EXPECT_EQ(result_of(server->api->ask("POST", "/api/jobs", elsewhere)["id"]), bytes_of({8}));
  EXPECT_TRUE(eventually([&] { return server->api->ask("GET", "/api/devices").back()["running"] == 0; }));
  const std::string unwanted = submit(doubling, {1});
  expect_error(http("POST /api/jobs", request_for(doubling, {1}).dump()), 429, "the queue is full");
  expect_error(http("DELETE /api/jobs/" + low), 409, "cancel it first");
  expect_error(http("GET /api/jobs/" + low + "/results/0"), 409, "it is queued");
  for (const std::string& id : {unwanted, blocker})
    EXPECT_EQ(server->api->ask("POST", "/api/jobs/" + id + "/cancel")["state"], "cancelled");
  EXPECT_GE(end_of(low)["started"], end_of(high)["ended"]);
}

TEST_F(Jobs, ABadAccessOrACrashFailsOnlyItsOwnJob) {
  start();
  EXPECT_THAT(end_of(submit(out_of_bounds, {1000})).value("error", ""), HasSubstr("of 'y', which has 1"));
  const std::string bad = submit(endless, {1});
  const std::string crash = fmt::format("kill -KILL $(cat /proc/{}/task/*/children)", server->process->id());
  ASSERT_TRUE(eventually([&] { return job(bad)["state"] == "running"; }));
  EXPECT_TRUE(eventually([&] {
    shell(crash);
    return !job(bad)["ended"].is_null();
  }));
  const std::string good = submit(doubling, {3});
  EXPECT_THAT(end_of(bad).value("error", ""), HasSubstr("the program has crashed"));
  EXPECT_EQ(result_of(good), bytes_of({6}));
}

TEST_F(Jobs, OneThatLoopsForEverOrTakesTooMuchMemoryIsStopped) {
  const std::string program = start().store(endless);
  start({"--time-limit", "1"});
  const std::string looping = submit(program, {1});
  EXPECT_THAT(end_of(looping).value("error", ""), HasSubstr("time limit of 1 s"));
  start({"--memory-limit", "300M"});
  const Json hungry{
      {"program", "price"}, {"set", {{"paths", 100'000'000}, {"steps", 1}}}, {"outputs", {{{"name", "p.npy"}}}}};
  EXPECT_THAT(end_of(server->api->ask("POST", "/api/jobs", hungry)["id"]).value("error", ""),
              HasSubstr("memory limit of 300"));
  EXPECT_EQ(result_of(submit(doubling, {3})), bytes_of({6}));
}

TEST_F(Jobs, ResultsAndFilesExpire) {
  start({"--keep", "2"});
  const std::string id = submit(doubling, {3});
  EXPECT_TRUE(eventually([&] { return http("GET /api/jobs/" + id).status == 404; }));
  EXPECT_TRUE(eventually([&] { return is_empty(scratch / "state/jobs") && is_empty(scratch / "state/files"); }));
}

TEST_F(Jobs, NoWordOfARequestBecomesAPath) {
  start();
  Json request = request_for(doubling, {1});
  request["outputs"][0]["name"] = "../../../escaped.bin";
  EXPECT_EQ(result_of(server->api->ask("POST", "/api/jobs", request)["id"]), bytes_of({2}));
  EXPECT_FALSE(exists(scratch / "escaped.bin"));
  request["outputs"][0]["port"] = "../../../escaped";
  expect_error(http("POST /api/jobs", request.dump()), 400, "not the name of a port");
  request["program"] = "../graph.json";
  expect_error(http("POST /api/jobs", request.dump()), 400, "unknown program");
}

TEST_F(Jobs, TheStateOfVersion1Opens) {
  std::filesystem::copy(SAVED "/state-1", scratch / "state", std::filesystem::copy_options::recursive);
  start();
  const Json jobs = server->api->ask("GET", "/api/jobs");
  ASSERT_EQ(jobs.size(), 2);
  EXPECT_EQ(result_of(jobs[0]["id"]), bytes_of({2, 4, 6}));  // It had not run.
  EXPECT_EQ(result_of(jobs[1]["id"]), bytes_of({2, 4, 6}));
  const Json file = server->api->ask("GET", "/api/files").at(0);
  EXPECT_EQ(server->api->send("GET", "/api/files/" + file.value("id", ""), "", ""), bytes_of({1, 2, 3}));
  EXPECT_EQ(server->api->ask("GET", "/api/programs").at(0)["id"], server->store(doubling));
}

TEST_F(Jobs, TheStateOfVersion2Opens) {
  std::filesystem::copy(SAVED "/state-2", scratch / "state", std::filesystem::copy_options::recursive);
  const Json graph = start().api->ask("GET", "/api/graphs/sample");
  EXPECT_EQ(graph["name"], "doubling");
  EXPECT_EQ(server->api->ask("GET", "/api/graphs/sample/revisions").size(), 2);
  Json request{{"program", Json::parse(graph["graph"].get<std::string>())}, {"inputs", graph["inputs"]}};
  request["outputs"].push_back({{"name", "y.bin"}});
  EXPECT_EQ(result_of(server->api->ask("GET", "/api/jobs").at(0)["id"]), bytes_of({2, 4, 6}));
  EXPECT_EQ(result_of(server->api->ask("POST", "/api/jobs", request)["id"]), bytes_of({2, 4, 6}));
}

TEST_F(Jobs, OneThatGoesThroughSpectraTellsItsProgress) {
  std::string spectra;
  for (int k = 0; k < 200; ++k) spectra += "BEGIN IONS\n10 1\nEND IONS\n";
  Json slow =
      graph_of("float v = intensity[i]; for (int k = 0; k < 3000000; ++k) v = v * 0.5f + 1; y[i] = v;", {"intensity"});
  Json request{{"program", slow}, {"title", "mine"}};
  request["inputs"].push_back({{"file", start().upload("run.mgf", spectra)}});
  request["outputs"].push_back({{"name", "y.mgf"}});
  const Json accepted = server->api->ask("POST", "/api/jobs", request);
  EXPECT_EQ(accepted["title"], "mine");
  EXPECT_EQ(accepted["inputs"], Json({"run.mgf"}));
  EXPECT_EQ(accepted["nodes"], Json({"node 0 (k)"}));
  bool was_under_way = false;
  server->api->send({"GET", "/api/jobs/" + accepted["id"].get<std::string>() + "/events"}, [&](std::string_view line) {
    const double progress = line.starts_with("data: ") ? Json::parse(line.substr(6))["progress"].get<double>() : 0;
    was_under_way = was_under_way || (progress > 0 && progress < 1);
  });
  EXPECT_TRUE(was_under_way);
}

TEST_F(Jobs, TheStateOfALaterVersionIsRefusedAndKept) {
  constexpr std::size_t low_byte_of_user_version = 63;  // In SQLite's header.
  std::filesystem::copy(SAVED "/state-1", scratch / "state", std::filesystem::copy_options::recursive);
  std::string database = scratch.read("state/weft.db");
  database.at(low_byte_of_user_version) = 3;
  scratch.write("state/weft.db", database);
  EXPECT_EQ(shell("timeout 60 '" WEFT_COMMAND "' serve --port 0 --state state"), 2);
  EXPECT_THAT(scratch.read("err"), HasSubstr("has version 3, which needs a later Weft"));
  EXPECT_TRUE(scratch.read("state/weft.db") == database);
}

TEST_F(Jobs, ARemoteRunIsLikeALocalOneAndLeavesNothing) {
  start();
  scratch.write("flat.csv", "mz,height\n1,0\n2,0\n3,0\n4,0\n");
  const std::string run = "weft run denoise signal=flat.csv --set levels=1 --report r.json";
  ASSERT_EQ(shell(run + " -o here.csv"), 0);
  const std::string warnings = scratch.read("err");
  ASSERT_EQ(shell(as_client(run + " -o there.csv --server $WEFT_SERVER")), 0);
  EXPECT_EQ(scratch.read("err"), warnings);
  EXPECT_THAT(warnings, HasSubstr("warning"));
  EXPECT_EQ(scratch.read("there.csv"), scratch.read("here.csv"));
  scratch.write("bad.npy", "nonsense");
  expect_refusal(as_client("weft run denoise bad.npy --server $WEFT_SERVER"), "weft: bad.npy");
  expect_refusal(as_client("weft run copy flat.csv --device cuba --server $WEFT_SERVER"), "unknown device 'cuba'");
  expect_refusal(as_client("WEFT_TOKEN=other weft run copy flat.csv --server $WEFT_SERVER"), "does not take the token",
                 1);
  EXPECT_EQ(metric("stored_bytes"), 0);
  start({"--upload-limit", "1M"});
  save("large.npy", DType::uint8, {30'000'000});
  expect_refusal(as_client("weft run copy large.npy --server $WEFT_SERVER"), "and the limit is 1");
}

TEST_F(Jobs, TheCommandSubmitsWatchesFetchesAndDeletes) {
  start();
  scratch.write("g.json", doubling.dump());
  ASSERT_EQ(
      shell(as_client(
          "id=$(printf '\\0\\0\\200\\77' | weft jobs submit g.json - -o y.bin --priority 7) && weft jobs watch $id && "
          "weft jobs && weft jobs fetch $id && ! weft jobs fetch $id && weft jobs delete $id")),
      0)
      << scratch.read("err");
  EXPECT_THAT(scratch.read("out"), ::testing::ContainsRegex("done +100% +7"));
  EXPECT_THAT(scratch.read("err"), HasSubstr("replace a file"));
  EXPECT_EQ(scratch.read("y.bin"), bytes_of({2}));
  EXPECT_TRUE(server->api->ask("GET", "/api/jobs").empty());
}

TEST_F(Jobs, ALongOneTellsItsProgress) {
  const Json request{
      {"program", "price"}, {"chunk", 1000}, {"set", {{"paths", 2'000'000}}}, {"outputs", {{{"name", "p.npy"}}}}};
  const std::string blocker = (start(), submit(endless, {1}));
  const std::string id = server->api->ask("POST", "/api/jobs", request)["id"];
  std::vector<double> progress;
  server->api->send({"GET", "/api/jobs/" + id + "/events"}, [&](std::string_view line) {
    if (progress.empty()) server->api->ask("POST", "/api/jobs/" + blocker + "/cancel");
    if (line.starts_with("data: ")) progress.push_back(Json::parse(line.substr(6))["progress"]);
  });
  EXPECT_TRUE(std::ranges::is_sorted(progress));
  EXPECT_TRUE(std::ranges::any_of(progress, [](double part) { return part > 0 && part < 1; }));
  EXPECT_EQ(progress.back(), 1);
}

TEST_F(Jobs, OneGoesThroughSlurmThoughTheServerIsKilled) {
  if (!environment("WEFT_TEST_SLURM")) GTEST_SKIP() << "it needs the Slurm of scripts/slurm";
  const std::vector<std::string> options{"--slurm", "--sbatch=--nodes=2"};
  start(options);
  std::vector<float> x(100'000, 3);
  const std::string id = submit(doubling, x);
  ASSERT_TRUE(eventually([&] { return shell("squeue --noheader --states=all --name=weft-" + id + " | grep .") == 0; }));
  start(options);
  EXPECT_EQ(result_of(id), bytes_of(std::vector<float>(x.size(), 6)));
  EXPECT_EQ(job(id)["report"]["workers"].size(), 2);
  Json bad = request_for("blur", {1});
  EXPECT_THAT(end_of(server->api->ask("POST", "/api/jobs", bad)["id"]).value("error", ""), HasSubstr("x.bin"));
}

// The stand-ins run the job at once and never list it, and its status shows only later, as it may over NFS.
TEST_F(Jobs, OneOnASharedFolderWaitsForItsStatus) {
  // The job needs a session of its own, since the server kills whatever sbatch leaves in its process group.
  scratch.write("sbatch", R"(#!/bin/sh
sed 's/^srun --mpi=pmix//; s/&& mv/\&\& sleep 7 \&\& mv/' job.sbatch >late.sh
setsid --wait sh -c 'sh late.sh >log 2>&1 &'
)");
  scratch.write("squeue", "#!/bin/sh\n");
  ASSERT_EQ(shell("chmod +x sbatch squeue"), 0);
  const Variables path("PATH", scratch.folder().string() + ":" + environment("PATH").value_or(""));
  start({"--slurm"});
  EXPECT_EQ(result_of(submit(doubling, {3})), bytes_of({6}));
  EXPECT_FALSE(std::filesystem::exists(scratch / "state/weft.db-wal"));
}

}  // namespace
}  // namespace weft::testing
