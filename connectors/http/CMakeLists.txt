pkg_check_modules(HTTP_LIBRARIES REQUIRED IMPORTED_TARGET libmicrohttpd libxxhash)

file(GLOB page CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
add_custom_command(OUTPUT page_files.c
                   COMMAND ${CMAKE_COMMAND} "-DFILES=${page}" -DOUTPUT=page_files.c
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
                   DEPENDS embed.cmake ${page}
                   VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(accrete_http STATIC ${sources} page_files.c)
target_link_libraries(accrete_http PUBLIC accrete_answers accrete_pipeline PRIVATE PkgConfig::HTTP_LIBRARIES)
