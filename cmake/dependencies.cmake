# Finds all that the build needs, and names all that is missing in one message.

include(CheckLanguage)
include(CheckSymbolExists)

set(conda_packages "python pip cxx-compiler c-compiler cmake ninja pkg-config libboost-devel \
libprotobuf openmpi 'spdlog>=1.15' fmt elfutils libseccomp cli11 yaml-cpp pugixml re2 rapidjson \
gtest gmock zlib liblzma-devel zstd bzip2")
set(lacking "")
set(lacking_packages "")

# rankwatch_need(FOUND WHAT PACKAGES): notes WHAT, with Debian's PACKAGES, unless FOUND is true.
macro(rankwatch_need found what packages)
  if(NOT ${found})
    string(APPEND lacking "    ${what}\n")
    string(APPEND lacking_packages " ${packages}")
  endif()
endmacro()

function(rankwatch_stop_if_lacking)
  if(lacking STREQUAL "")
    return()
  endif()
  message(FATAL_ERROR "rankwatch cannot be built here, for lack of:\n${lacking}"
    "Without root, install the wheel or the tarball that `./dev package` makes on another "
    "machine; they need none of this. Or build in a conda-forge environment:\n"
    "    micromamba create -n rankwatch -c conda-forge ${conda_packages}\n"
    "    micromamba activate rankwatch\n"
    "With root, on Debian 12 or Ubuntu 24.04:\n"
    "    apt-get install${lacking_packages}\n"
    "See docs/getting-started.md.")
endfunction()

check_language(C)
check_language(CXX)
if(CMAKE_C_COMPILER AND CMAKE_CXX_COMPILER)
  enable_language(C CXX)
else()
  rankwatch_need(FALSE "a C and a C++ compiler, without which no library can be looked for" g++)
  # So that the next try looks again.
  unset(CMAKE_C_COMPILER CACHE)
  unset(CMAKE_CXX_COMPILER CACHE)
  rankwatch_stop_if_lacking()
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  rankwatch_need(FALSE "g++ 12 or later, in place of ${CMAKE_CXX_COMPILER_VERSION}" g++-12)
endif()

find_package(Boost 1.81 CONFIG QUIET OPTIONAL_COMPONENTS process)
cmake_host_system_information(RESULT release QUERY DISTRIB_VERSION_CODENAME)
if(release STREQUAL bookworm)
  rankwatch_need(Boost_FOUND "Boost 1.81 or later" libboost1.81-dev)
else()
  rankwatch_need(Boost_FOUND "Boost 1.81 or later" libboost-dev)
endif()
find_package(CLI11 QUIET)
rankwatch_need(CLI11_FOUND CLI11 libcli11-dev)
find_package(fmt QUIET)
rankwatch_need(fmt_FOUND fmt libfmt-dev)
find_package(GTest CONFIG QUIET)
rankwatch_need("TARGET;GTest::gmock" "GoogleTest and GoogleMock" "libgtest-dev libgmock-dev")
find_package(pugixml QUIET)
rankwatch_need(pugixml_FOUND pugixml libpugixml-dev)
find_package(RapidJSON QUIET)
rankwatch_need(RapidJSON_FOUND RapidJSON rapidjson-dev)
# Only its headers are used: its library would keep the wheel from the C++ runtime of RHEL 9.
find_package(spdlog QUIET)
rankwatch_need(spdlog_FOUND spdlog libspdlog-dev)
find_package(yaml-cpp QUIET)
rankwatch_need(yaml-cpp_FOUND yaml-cpp libyaml-cpp-dev)

# Since version 22 only protobuf's own package knows what it needs of Abseil. Debian 12 has none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  # Binding the symbols of the shared library is a sixth of the start of each witness.
  find_library(RANKWATCH_PROTOBUF_ARCHIVE libprotobuf.a)
  if(RANKWATCH_PROTOBUF_ARCHIVE AND NOT DEFINED Protobuf_USE_STATIC_LIBS)
    set(Protobuf_USE_STATIC_LIBS ON)
  endif()
  find_package(Protobuf MODULE QUIET)
endif()
rankwatch_need(Protobuf_FOUND protobuf libprotobuf-dev)
if(NOT (Protobuf_CONFIG OR Protobuf_PROTOC_EXECUTABLE))
  rankwatch_need(FALSE protoc protobuf-compiler)
endif()

find_package(PkgConfig QUIET)
rankwatch_need(PKG_CONFIG_FOUND "pkg-config, which finds the next three" pkg-config)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(libdw QUIET IMPORTED_TARGET libdw libelf)
  pkg_check_modules(libseccomp QUIET IMPORTED_TARGET libseccomp>=2.5)
  pkg_check_modules(re2 QUIET IMPORTED_TARGET re2)
endif()
rankwatch_need(libdw_FOUND "elfutils (libdw and libelf)" "libdw-dev libelf-dev")
rankwatch_need(libseccomp_FOUND "libseccomp 2.5 or later" libseccomp-dev)
rankwatch_need(re2_FOUND RE2 libre2-dev)

rankwatch_stop_if_lacking()

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
  check_symbol_exists(OPEN_MPI mpi.h RANKWATCH_IS_OPEN_MPI)
  unset(CMAKE_REQUIRED_LIBRARIES)
  set(MPI_C_FOUND ${RANKWATCH_IS_OPEN_MPI})
endif()
if(NOT MPI_C_FOUND)
  message(WARNING "Building without Open MPI's headers: `rankwatch run` will work on one machine, "
                  "and refuse to run under mpirun or srun. -DMPI_HOME=PREFIX names an Open MPI.")
endif()
