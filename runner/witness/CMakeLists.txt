rankwatch_layer(witness USES rankwatch_proto rankwatch_framework rankwatch_os rankwatch_probe
                rankwatch_ring rankwatch_schedule rankwatch_secret rankwatch_stack rankwatch_text rankwatch_waiver
                PkgConfig::libdw PkgConfig::libseccomp PkgConfig::re2 pugixml::pugixml
                spdlog::spdlog Boost::headers fmt::fmt)
foreach(package rankwatch_pytest rankwatch_session rankwatch_unittest)
  rankwatch_embed_folder(rankwatch_witness ${PROJECT_SOURCE_DIR}/worker/${package} *.py)
endforeach()
rankwatch_embed(rankwatch_witness ${CMAKE_CURRENT_SOURCE_DIR}/snapshot/python_waits.py)

# Under a name of its own, since the pytest plugin has an __init__.py too.
configure_file(${PROJECT_SOURCE_DIR}/worker/rankwatch_recorder/__init__.py rankwatch_recorder.py COPYONLY)
rankwatch_embed(rankwatch_witness ${CMAKE_CURRENT_BINARY_DIR}/rankwatch_recorder.py)
add_dependencies(rankwatch_witness rankwatch_recorder_module)
