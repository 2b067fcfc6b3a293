pkg_check_modules(CLI_LIBRARIES REQUIRED IMPORTED_TARGET inih libxxhash yajl)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(accrete ${sources})
set_target_properties(accrete PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(accrete PRIVATE ACCRETE_VERSION="${PROJECT_VERSION}")
target_link_libraries(accrete PRIVATE accrete_models accrete_score accrete_http accrete_kafka accrete_pipeline accrete_trace accrete_codec
                                      PkgConfig::CLI_LIBRARIES)
