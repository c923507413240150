# Only RapidJSON's unreleased versions have a target of their own.
add_library(rapidjson_headers INTERFACE)
target_include_directories(rapidjson_headers SYSTEM INTERFACE ${RAPIDJSON_INCLUDE_DIRS}
                           ${RapidJSON_INCLUDE_DIRS})

rankwatch_layer(report USES rankwatch_proto rankwatch_stack rankwatch_text fmt::fmt PkgConfig::re2
                pugixml::pugixml rapidjson_headers)

# join_page_sources(NAME HASH): embeds as page.NAME all files html/page/*.NAME, and sets HASH to the
# form in which a Content-Security-Policy allows that text: its SHA-256 in base64.
function(join_page_sources name hash)
  file(GLOB files CONFIGURE_DEPENDS html/page/*.${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file ${files})
    file(READ ${file} part)
    string(APPEND text "${part}")
  endforeach()
  file(CONFIGURE OUTPUT page.${name} CONTENT "@text@" @ONLY)
  rankwatch_embed(rankwatch_report ${CMAKE_CURRENT_BINARY_DIR}/page.${name})

  file(SHA256 ${CMAKE_CURRENT_BINARY_DIR}/page.${name} hex)
  set(digits ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/)
  foreach(bit RANGE 0 255 6)
    math(EXPR first "${bit} / 4")
    string(SUBSTRING ${hex}0 ${first} 2 byte)
    math(EXPR digit "(0x${byte} >> (2 - ${bit} % 4)) & 63")
    string(SUBSTRING ${digits} ${digit} 1 letter)
    string(APPEND base64 ${letter})
  endforeach()
  set(${hash} "'sha256-${base64}='" PARENT_SCOPE)
endfunction()

join_page_sources(css style_hash)
join_page_sources(js script_hash)
file(CONFIGURE OUTPUT page.policy CONTENT "default-src 'none'; style-src ${style_hash}; \
script-src ${script_hash}; img-src data:; base-uri 'none'; form-action 'none'; \
require-trusted-types-for 'script'")
rankwatch_embed(rankwatch_report ${CMAKE_CURRENT_BINARY_DIR}/page.policy)
rankwatch_embed(rankwatch_report ${CMAKE_CURRENT_SOURCE_DIR}/html/page/page.html)
