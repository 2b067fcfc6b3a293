cmake_minimum_required(VERSION 3.20)
project(accrete VERSION 0.1.1 LANGUAGES C
        DESCRIPTION "Keeps the communities of a changing graph up to date, event by event")

option(ACCRETE_TESTS "Build the C tests" ON)
option(ACCRETE_FUZZ "Build the libFuzzer targets, which needs clang" OFF)
option(ACCRETE_LTO "Optimise the program at link time, in a Release build with GCC" ON)
option(ACCRETE_WERROR "Treat compiler warnings as errors" OFF)
set(ACCRETE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
# A fused multiply-add rounds differently, and the output must be the same on every CPU.
add_compile_options(-g -ffp-contract=off -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes)
if(ACCRETE_WERROR)
  add_compile_options(-Werror)
endif()
if(ACCRETE_SANITIZE)
  add_compile_options(-fsanitize=${ACCRETE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -UNDEBUG)
  add_link_options(-fsanitize=${ACCRETE_SANITIZE})
endif()
if(ACCRETE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
# Fat objects hold machine code too, so that the library and the tests are linked as usual.
if(ACCRETE_LTO AND CMAKE_BUILD_TYPE STREQUAL Release AND CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT ACCRETE_SANITIZE)
  add_compile_options(-flto=auto -ffat-lto-objects)
  add_link_options($<IF:$<IN_LIST:$<TARGET_PROPERTY:NAME>,accrete$<SEMICOLON>accrete-event-times>,-flto=auto,-fno-lto>)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

foreach(part engine proto connectors/codec connectors/trace connectors/pipeline connectors/shards
             connectors/kafka connectors/answers connectors/http
             tools/models tools/score tools/cli tools/benchmarks tools/package)
  add_subdirectory(${part})
endforeach()

if(ACCRETE_TESTS OR ACCRETE_FUZZ)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tests/fuzz)
endif()
if(ACCRETE_TESTS OR ACCRETE_SANITIZE MATCHES "thread")
  add_subdirectory(tests/threads)
endif()
