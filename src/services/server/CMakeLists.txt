find_package(OpenSSL REQUIRED)
find_package(Poco REQUIRED COMPONENTS Net NetSSL)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
weft_layer(server
  SOURCES call.cpp database.cpp gate.cpp jobs.cpp log.cpp metrics.cpp peer_user.cpp pool.cpp ports.cpp
          queue.cpp representation.cpp saved_graphs.cpp serve.cpp slurm.cpp store.cpp routes/files.cpp routes/graphs.cpp
          routes/jobs.cpp routes/programs.cpp routes/routes.cpp routes/runs.cpp work/check.cpp work/describe.cpp
          work/explain.cpp work/image_view.cpp work/line_view.cpp work/preview.cpp work/program_cache.cpp work/stream.cpp
          work/table_view.cpp work/work.cpp
  USES client driver workers
  LINKS OpenSSL::Crypto Poco::NetSSL spdlog::spdlog SQLite::SQLite3)
set_source_files_properties(routes/routes.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")
configure_file(${PROJECT_SOURCE_DIR}/docs/openapi.json ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft/openapi.json COPYONLY)
