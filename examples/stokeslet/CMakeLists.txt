cmake_minimum_required(VERSION 3.25)
project(stokeslet LANGUAGES CXX)

find_package(perrin REQUIRED)

add_executable(stokeslet main.cpp)
target_link_libraries(stokeslet PRIVATE perrin::perrin)
