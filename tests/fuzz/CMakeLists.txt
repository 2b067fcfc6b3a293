if(NOT ACCRETE_TESTS AND NOT ACCRETE_FUZZ)
  return()
endif()

pkg_check_modules(FUZZ_LIBRARIES REQUIRED IMPORTED_TARGET inih libzstd rdkafka zlib)

# Every test build compiles the targets, so that they keep up with the code. Only clang can link them.
function(accrete_fuzz name)
  if(ACCRETE_FUZZ)
    add_executable(fuzz_${name} fuzz.c ${ARGN})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT fuzz.c ${ARGN})
  endif()
  target_link_libraries(fuzz_${name} PRIVATE accrete_answers accrete_kafka accrete_models accrete_score accrete_trace
                                             PkgConfig::FUZZ_LIBRARIES)
endfunction()

accrete_fuzz(traces traces.c)
accrete_fuzz(records records.c)
accrete_fuzz(views views.c)
accrete_fuzz(replicas replicas.c)
accrete_fuzz(values values.c settings.c stored.c)

if(ACCRETE_FUZZ)
  foreach(file commands config_file options option_table option_values)
    target_sources(fuzz_values PRIVATE ${PROJECT_SOURCE_DIR}/tools/cli/${file}.c)
  endforeach()
endif()
