find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_library(PARTITA_EDIT edit REQUIRED)

partita_sources(sources .)
add_executable(partita_command ${sources})
partita_layer_headers(partita_command PRIVATE)
partita_settings(partita_command)
target_compile_definitions(partita_command PRIVATE PARTITA_VERSION="${PROJECT_VERSION}")
target_link_libraries(partita_command PRIVATE
  partita_dataset partita_compiler partita_arrow CLI11::CLI11 fmt::fmt ${PARTITA_EDIT})
set_target_properties(partita_command PROPERTIES
  OUTPUT_NAME partita RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_executable(partita::command ALIAS partita_command)
