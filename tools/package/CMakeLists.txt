# What `cmake --install` installs: the program, libaccrete and the files around them.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# ---- libaccrete: the engine's objects, with every symbol but accrete_* hidden ----

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set(interface_version ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set(headers ${PROJECT_SOURCE_DIR}/engine/include)
get_directory_property(engine_libraries DIRECTORY ${PROJECT_SOURCE_DIR}/engine DEFINITION ENGINE_LIBRARIES_LDFLAGS)

add_library(accrete_shared SHARED $<TARGET_OBJECTS:accrete_engine>)
add_library(accrete::accrete ALIAS accrete_shared)
set_target_properties(accrete_shared PROPERTIES OUTPUT_NAME accrete EXPORT_NAME accrete LINKER_LANGUAGE C
                      VERSION ${PROJECT_VERSION} SOVERSION ${interface_version} LINK_DEPENDS ${exports})
target_include_directories(accrete_shared INTERFACE $<BUILD_INTERFACE:${headers}>
                                                    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(accrete_shared PRIVATE ${engine_libraries} m Threads::Threads)
target_link_options(accrete_shared PRIVATE LINKER:--version-script=${exports})

# An archive can hide only the symbols that stay within one object. Link-time code is dropped, as no other
# compiler could read it.
add_custom_command(
  OUTPUT libaccrete.a
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -fno-lto -o accrete.o $<TARGET_OBJECTS:accrete_engine>
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=accrete_* --strip-debug
          --remove-section=.gnu.lto_* --remove-section=.gnu.debuglto_* accrete.o
  COMMAND ${CMAKE_AR} rcs libaccrete.a accrete.o
  DEPENDS accrete_engine
  COMMAND_EXPAND_LISTS VERBATIM)

# Paths are relative, so that `cmake --install --prefix` and moving the tree both work.
file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" prefix_from_pkgconfig ${prefix_from_pkgconfig})
file(RELATIVE_PATH libdir_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH includedir_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH datadir_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_DATADIR})
list(JOIN engine_libraries " " private_libraries)
configure_file(accrete.pc.in accrete.pc @ONLY)
write_basic_package_version_file(accrete-config-version.cmake COMPATIBILITY SameMinorVersion)

set(built ${CMAKE_CURRENT_BINARY_DIR})
install(TARGETS accrete_shared EXPORT accrete-config)
install(EXPORT accrete-config NAMESPACE accrete:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/accrete)
install(FILES ${built}/accrete-config-version.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/accrete)
install(FILES ${built}/accrete.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${built}/libaccrete.a TYPE LIB)
install(DIRECTORY ${headers}/ TYPE INCLUDE FILES_MATCHING PATTERN *.h)

# Built here so that it keeps up with the header.
if(ACCRETE_TESTS)
  add_executable(accrete_embed ../examples/embed/embed.c)
  target_link_libraries(accrete_embed PRIVATE accrete::accrete)
endif()

# ---- The program ----

add_custom_command(
  OUTPUT accrete.1.gz
  COMMAND accrete help man > accrete.1
  COMMAND gzip --best --no-name --force accrete.1
  DEPENDS accrete)

set(data ${CMAKE_INSTALL_DATADIR})
install(TARGETS accrete)
install(FILES ${built}/accrete.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash DESTINATION ${data}/bash-completion/completions RENAME accrete)
install(FILES completion.fish DESTINATION ${data}/fish/vendor_completions.d RENAME accrete.fish)
# Debian's zsh reads only the first of these under /usr, and only the second under /usr/local.
foreach(folder vendor-completions site-functions)
  install(FILES completion.zsh DESTINATION ${data}/zsh/${folder} RENAME _accrete)
endforeach()

install(DIRECTORY ${PROJECT_SOURCE_DIR}/proto DESTINATION ${data}/accrete FILES_MATCHING PATTERN *.proto)
install(DIRECTORY ../examples DESTINATION ${data}/accrete PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)
install(FILES ../sample/town.jsonl DESTINATION ${data}/accrete/examples)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

add_custom_target(installables ALL DEPENDS accrete accrete_shared libaccrete.a accrete.1.gz)

# ---- The Debian package ----

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Accrete maintainers")
  set(CPACK_PACKAGE_DESCRIPTION
      "Accrete reads node and edge events from Kafka or a file, and publishes which\n\
communities were born, split, merged or died, and which nodes moved. This\n\
package has the program, the C library with its headers, and the schemas.")
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # The symbols alone would admit older versions than the build does.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "librdkafka1 (>= 2.0.2)")
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
  set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
  set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/open_folders.cmake)
  include(CPack)
endif()
