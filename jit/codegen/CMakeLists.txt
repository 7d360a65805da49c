function(partita_ask_llvm result)
  execute_process(COMMAND "${PARTITA_LLVM_CONFIG}" --link-static ${ARGN}
    OUTPUT_VARIABLE words COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(words UNIX_COMMAND "${words}")
  set(${result} ${words} PARENT_SCOPE)
endfunction()
partita_ask_llvm(llvm_headers --includedir)
partita_ask_llvm(llvm_libraries --libfiles --system-libs orcjit native)

partita_sources(sources .)
add_library(partita_codegen MODULE ${sources})
partita_settings(partita_codegen)
target_include_directories(partita_codegen SYSTEM PRIVATE ${llvm_headers})
target_include_directories(partita_codegen PRIVATE
  $<TARGET_PROPERTY:partita_jit,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(partita_codegen PRIVATE ${llvm_libraries})

# LLVM is linked in whole and hidden, so it cannot meet a host's own. module.cpp explains the wrap.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(partita_codegen PRIVATE
  "LINKER:--version-script=${exports},--wrap=__cxa_atexit,--gc-sections,--as-needed"
  "LINKER:--no-undefined,--strip-all,-z,nodelete")
set_target_properties(partita_codegen PROPERTIES
  OUTPUT_NAME "partita-codegen-${PROJECT_VERSION}" LINK_DEPENDS "${exports}")

# Whatever links partita::jit gets the module's folder on its run path.
file(RELATIVE_PATH private_from_bin
  "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/partita")
target_compile_definitions(partita_jit PRIVATE
  PARTITA_GENERATOR_FILE="$<TARGET_FILE_NAME:partita_codegen>"
  PARTITA_PRIVATE_FROM_BIN="${private_from_bin}")
target_link_directories(partita_jit INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_LIBDIR}/partita>)
add_dependencies(partita_jit partita_codegen)
