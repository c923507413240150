# Precompiles tools/precompiled/ for the sanitized build.

# precompile(NAME target...)
function(precompile name)
  file(CONFIGURE OUTPUT ${name}.cc CONTENT "")
  add_library(precompiled_${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cc)
  target_link_libraries(precompiled_${name} PRIVATE rankwatch_settings rankwatch_proto fmt::fmt
                        PkgConfig::re2 GTest::gmock)
  target_precompile_headers(precompiled_${name} PRIVATE
                            ${PROJECT_SOURCE_DIR}/tools/precompiled/${name}.h)
  # ccache knows its users by its bytes, which must not change with the time.
  target_compile_options(precompiled_${name} PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
  foreach(target ${ARGN})
    if(TARGET ${target})
      target_precompile_headers(${target} REUSE_FROM precompiled_${name})
    endif()
  endforeach()
endfunction()

file(GLOB layers RELATIVE ${PROJECT_SOURCE_DIR}/runner ${PROJECT_SOURCE_DIR}/runner/*)
list(TRANSFORM layers PREPEND rankwatch_ OUTPUT_VARIABLE libraries)
list(TRANSFORM layers APPEND _test OUTPUT_VARIABLE tests)
# These two do not use the schemas.
list(FILTER libraries EXCLUDE REGEX "^rankwatch_(os|text)$")
list(FILTER tests EXCLUDE REGEX "^(os|text)_test$")
precompile(libraries rankwatch ${libraries} ${fuzzers})
precompile(tests ${tests})
