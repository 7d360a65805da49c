# Small hosts of an installed Partita:
#   cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=<prefix> && cmake --build build/examples
cmake_minimum_required(VERSION 3.25)
project(partita_examples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(partita 0.1 REQUIRED)
endif()

add_executable(own_arrays own_arrays.cpp)
target_link_libraries(own_arrays PRIVATE partita::core)

add_executable(arrow_batch arrow_batch.cpp)
target_link_libraries(arrow_batch PRIVATE partita::core)

add_executable(single_record single_record.cpp)
target_link_libraries(single_record PRIVATE partita::core)

add_executable(custom_function custom_function.cpp)
target_link_libraries(custom_function PRIVATE partita::core)

add_executable(native_code native_code.cpp)
target_link_libraries(native_code PRIVATE partita::jit)

add_subdirectory(precompiled)

if(TARGET partita::dataset)
  add_executable(write_dataset write_dataset.cpp)
  target_link_libraries(write_dataset PRIVATE partita::dataset)
  add_subdirectory(plugin)
endif()
