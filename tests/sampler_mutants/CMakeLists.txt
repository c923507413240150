# The Sampler suite with another unit in the place of its host backend.

set(sampler worker/suites/sampler)

function(sampler_variant name backend)
  add_executable(${name} ${backend}
                 $<FILTER:$<TARGET_OBJECTS:rankwatch_sampler_suite>,EXCLUDE,host_backend>)
  target_link_libraries(${name} PRIVATE rankwatch_suite_base)
  target_compile_options(${name} PRIVATE -O2)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                        EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(${name} rankwatch_sampler_suite)
endfunction()

# Makes NAME compile a copy of HEADER in which RIGHT has become WRONG.
function(plant_sampler_bug name header right wrong)
  set(original ${PROJECT_SOURCE_DIR}/${sampler}/kernels/${header})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
  file(READ ${original} text)
  string(REPLACE "${right}" "${wrong}" mutated "${text}")
  if(mutated STREQUAL text)
    message(FATAL_ERROR "${name} cannot be planted: ${header} no longer holds `${right}`")
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}_source)
  file(CONFIGURE OUTPUT ${folder}/${sampler}/kernels/${header} CONTENT "@mutated@" @ONLY)
  target_include_directories(${name} BEFORE PRIVATE ${folder})
endfunction()

# Stops one token short of reaching top-p.
sampler_variant(wrong_top_p ${PROJECT_SOURCE_DIR}/${sampler}/host_backend.cc)
plant_sampler_bug(wrong_top_p sample_kernel.h "kept_mass, nucleus)"
                  "kept_mass, nucleus), last += last != first")

# Reads a beam's new tokens from its own row, as if beams were never reordered. The table itself
# stays right, and every entry that is read has been written.
sampler_variant(wrong_indirection ${PROJECT_SOURCE_DIR}/${sampler}/host_backend.cc)
plant_sampler_bug(wrong_indirection beam_kernels.h "KvEntry(beams, rows[position], position)"
                  "KvEntry(beams, position < beams.prompt_length ? rows[position] : beam, position)")

sampler_variant(threaded threaded_backend.cc)
set_target_properties(threaded PROPERTIES EXPORT_COMPILE_COMMANDS ON)

# Reads the warps' results without waiting for them.
sampler_variant(threaded_without_barrier threaded_backend.cc)
plant_sampler_bug(threaded_without_barrier team.h "thread_.Synchronize();\n    std::uint64_t all"
                  "std::uint64_t all")

foreach(name threaded threaded_without_barrier)
  target_compile_options(${name} PRIVATE -O1 -fsanitize=thread)
  target_link_options(${name} PRIVATE -fsanitize=thread)
endforeach()
