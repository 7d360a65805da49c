# Stands in for the project when a test makes a wheel: it builds nothing, and runs the install
# rules of the tree BUILT.
cmake_minimum_required(VERSION 3.25)
project(prebuilt NONE)
add_custom_target(partita_command)
add_custom_target(partita_python)
install(SCRIPT "${BUILT}/cmake_install.cmake" ALL_COMPONENTS)
