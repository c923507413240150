set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB schemas CONFIGURE_DEPENDS *.proto)
foreach(schema ${schemas})
  cmake_path(GET schema STEM stem)
  list(APPEND outputs ${generated}/proto/${stem}.pb.cc ${generated}/proto/${stem}.pb.h)
  string(APPEND headers "#include \"proto/${stem}.pb.h\"\n")
  # Each generated source has two static variables of these names.
  string(APPEND sources "#define schemas ${stem}_schemas\n"
         "#define file_default_instances ${stem}_instances\n#include \"proto/${stem}.pb.cc\"\n"
         "#undef schemas\n#undef file_default_instances\n")
endforeach()
add_custom_command(
  OUTPUT ${outputs}
  COMMAND protobuf::protoc --cpp_out=${generated} -I${PROJECT_SOURCE_DIR} ${schemas}
  DEPENDS ${schemas}
  COMMENT "Generating protobuf messages"
  VERBATIM)
add_custom_target(rankwatch_generated DEPENDS ${outputs})

# As one unit they take half the time. A later protobuf may have further names that would clash.
if(RANKWATCH_UNITY AND Protobuf_VERSION VERSION_LESS 4)
  file(CONFIGURE OUTPUT all.pb.cc CONTENT "@headers@@sources@" @ONLY)
  set(outputs ${CMAKE_CURRENT_BINARY_DIR}/all.pb.cc)
endif()
add_library(rankwatch_proto STATIC ${outputs})
add_dependencies(rankwatch_proto rankwatch_generated)
target_include_directories(rankwatch_proto SYSTEM PUBLIC ${generated})
target_link_libraries(rankwatch_proto PUBLIC protobuf::libprotobuf)
