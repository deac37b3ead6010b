pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
weft_layer(base
  SOURCES atomic_file.cpp buffer.cpp device_memory.cpp dtype.cpp fork.cpp hash.cpp janitor.cpp kept_blocks.cpp kernel_cache.cpp library.cpp memory.cpp
          packet.cpp process.cpp shared_file.cpp source_text.cpp spool.cpp temporary_file.cpp temporary_folder.cpp
          text.cpp
  LINKS Threads::Threads PkgConfig::XXHASH ${CMAKE_DL_LIBS})
target_link_libraries(weft_base_headers INTERFACE fmt::fmt)
