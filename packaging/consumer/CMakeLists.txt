# A user's project, for scripts/test-packages. It takes Weft in one of three ways.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)

# Weft is built inside its source folder so that ccache sees the same relative paths on every route.
if(WEFT_URL)
  include(FetchContent)
  FetchContent_Declare(Weft GIT_REPOSITORY ${WEFT_URL} GIT_TAG ${WEFT_TAG}
    SOURCE_DIR ${WEFT_FOLDER} BINARY_DIR ${WEFT_FOLDER}/build
    PATCH_COMMAND ${CMAKE_COMMAND} -E make_directory build)
  FetchContent_MakeAvailable(Weft)
elseif(WEFT_FOLDER)
  add_subdirectory(${WEFT_FOLDER} ${WEFT_FOLDER}/build)
else()
  find_package(Weft 0.1 REQUIRED)
endif()

include(GNUInstallDirs)
set(CMAKE_INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})

add_executable(denoise denoise.cpp)
target_link_libraries(denoise PRIVATE Weft::weft)
add_executable(client client.cpp)
target_link_libraries(client PRIVATE Weft::client)
install(TARGETS denoise client)
