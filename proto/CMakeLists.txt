pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR})
set(sources)
foreach(schema events changes)
  # protobuf-c ends a string at its first NUL, so that two ids could become one. Bytes are the same on the
  # wire and keep their length.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema}.proto)
  file(READ ${schema}.proto text)
  string(REGEX REPLACE "(\n *(repeated )?)string " "\\1bytes " text "${text}")
  file(CONFIGURE OUTPUT ${generated}/${schema}.proto CONTENT "${text}" @ONLY)

  add_custom_command(
    OUTPUT ${generated}/${schema}.pb-c.c ${generated}/${schema}.pb-c.h
    COMMAND ${PROTOC_C} --proto_path=${generated} --c_out=${generated} ${schema}.proto
    DEPENDS ${generated}/${schema}.proto
    VERBATIM)
  list(APPEND sources ${generated}/${schema}.pb-c.c)
endforeach()

add_library(accrete_proto STATIC ${sources})
target_include_directories(accrete_proto SYSTEM PUBLIC ${generated})
target_link_libraries(accrete_proto PUBLIC PkgConfig::PROTOBUF_C)
