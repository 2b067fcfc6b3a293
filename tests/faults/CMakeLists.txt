# These run inside malloc before a sanitizer has started, so they are never instrumented.
add_library(interposers OBJECT plan.c system_calls.c)
set_target_properties(interposers PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(interposers PRIVATE -fno-sanitize=all -fno-builtin)
target_link_libraries(interposers PUBLIC ${CMAKE_DL_LIBS})

pkg_check_modules(FAULTS_KAFKA REQUIRED rdkafka)
add_library(faults MODULE kafka_calls.c)
set_target_properties(faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(faults PRIVATE ${FAULTS_KAFKA_INCLUDE_DIRS})
target_link_libraries(faults PRIVATE interposers)

accrete_test(test_faults SOURCES test_faults.c workload.c replication.c LIBRARIES interposers accrete_engine)
# The methods have no error paths of their own, so each needs only one of the two kinds of fault.
add_test(NAME test_faults_paper_lasting COMMAND test_faults paper lasting)
# `paper` allocates less, which leaves the faults to the store.
add_test(NAME test_faults_replicated COMMAND test_faults paper replicated)
