cmake_minimum_required(VERSION 3.20)
project(embed LANGUAGES C)

find_package(accrete 0.1 REQUIRED)
add_executable(embed embed.c)
target_link_libraries(embed PRIVATE accrete::accrete)
