# Each NAME_fuzzer.cc is a libFuzzer target. Only the `sanitize` preset links them; the others can
# compile them, so that they are linted.
option(RANKWATCH_FUZZ "Link the fuzzers; needs Clang" OFF)

if(RANKWATCH_FUZZ)
  # The path is relative, so that checkouts can share a compiler cache.
  file(RELATIVE_PATH here ${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(rankwatch_settings INTERFACE -fsanitize=fuzzer-no-link
                         -fsanitize-coverage-allowlist=${here}/coverage.txt)
  foreach(layer probe report)
    target_compile_options(rankwatch_${layer} PRIVATE -fsanitize-ignorelist=${here}/ignored.txt)
  endforeach()
  # Clang warns of libstdc++ 12's own std::stable_sort.
  target_compile_options(rankwatch_settings INTERFACE -Wno-deprecated-declarations)
  # Clang leaves the sanitizers' runtime to the program that loads a module.
  target_link_options(rankwatch_recorder_module PRIVATE LINKER:-z,undefs)
endif()

file(GLOB sources CONFIGURE_DEPENDS *_fuzzer.cc)
foreach(source ${sources})
  cmake_path(GET source STEM fuzzer)
  if(RANKWATCH_FUZZ)
    add_executable(${fuzzer} ${source})
    list(APPEND fuzzers ${fuzzer})
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${fuzzer} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  else()
    add_library(${fuzzer} OBJECT EXCLUDE_FROM_ALL ${source})
    target_compile_options(${fuzzer} PRIVATE -O0)
  endif()

  # A fuzzer gets the layers whose headers it includes.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(STRINGS ${source} layers REGEX "^#include \"runner/")
  list(TRANSFORM layers REPLACE "^#include \"runner/([a-z_]+)/.*" "rankwatch_\\1")
  target_link_libraries(${fuzzer} PRIVATE ${layers})
endforeach()

if(RANKWATCH_FUZZ)
  add_custom_target(fuzzers DEPENDS ${fuzzers})
  include(precompiled.cmake)
endif()
