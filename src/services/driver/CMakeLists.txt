find_package(nlohmann_json REQUIRED)
weft_layer(driver
  SOURCES arrays.cpp devices.cpp distinct_files.cpp each_file.cpp identity.cpp inputs.cpp interruption.cpp invocation.cpp
          outputs.cpp parts.cpp port_files.cpp progress.cpp report.cpp run.cpp snapshots.cpp spectra.cpp spectrum_processor.cpp
          workflows.cpp
  USES api programs spectra
  LINKS nlohmann_json::nlohmann_json)
