# A host that builds Partita's core from its git repository:
#   cmake -S examples/fetched -B build/fetched -DPARTITA_URL=file://$PWD && cmake --build build/fetched
cmake_minimum_required(VERSION 3.25)
project(partita_fetched LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(partita GIT_REPOSITORY "${PARTITA_URL}" GIT_TAG main)
FetchContent_MakeAvailable(partita)

add_subdirectory(../precompiled precompiled)
