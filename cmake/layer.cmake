# How the project's own targets are built.

add_library(rankwatch_settings INTERFACE)
target_include_directories(rankwatch_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(rankwatch_settings INTERFACE -Wall -Wextra -Wno-missing-field-initializers)

# __FILE__ would otherwise put the checkout's folder into objects, which no other could then reuse.
target_compile_options(rankwatch_settings INTERFACE
                       $<$<COMPILE_LANGUAGE:CXX>:-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=>)

# g++ is a sixth faster when it may keep 1 GiB of garbage. Who only installs is spared the memory.
if(RANKWATCH_TESTS)
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=1048576>)
endif()

# rankwatch_unify(TARGET): compiles TARGET's sources as one unit. Most of a source's cost is in the
# headers that all share, so this builds and lints several times faster. The price is that a name in
# an unnamed namespace must be unique in its target.
function(rankwatch_unify target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${RANKWATCH_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# rankwatch_add_folders(PARENT): adds each folder of PARENT that has a CMakeLists.txt.
function(rankwatch_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# rankwatch_layer(NAME [EXCEPT subfolder] [USES target...]): the library rankwatch_NAME, of every .cc
# file in and below the current folder. USES lists all that the layer may depend on.
function(rankwatch_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" EXCEPT USES)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
  if(layer_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ^${layer_EXCEPT}/)
  endif()
  add_library(rankwatch_${name} STATIC ${sources})
  target_link_libraries(rankwatch_${name} PUBLIC rankwatch_settings ${layer_USES})
  rankwatch_unify(rankwatch_${name})
endfunction()

# rankwatch_embed(TARGET FILE): lets TARGET's sources include "embedded/<FILE's name>.inc", which is
# FILE's text as a string literal.
function(rankwatch_embed target file)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.inc
       CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# rankwatch_embed_folder(TARGET FOLDER GLOB): the same for "embedded/<FOLDER's name>.inc", which is
# a {name, text} pair for each file of FOLDER that GLOB matches.
function(rankwatch_embed_folder target folder glob)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/${glob})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file ${files})
    cmake_path(GET file FILENAME name)
    file(READ ${file} text)
    string(APPEND pairs "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  cmake_path(GET folder FILENAME name)
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.inc CONTENT "@pairs@" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
