# What hosts link: partita::core, partita::jit and partita::dataset. Each brings a layer's code and
# its public headers, and keeps the internal ones out of sight.
function(partita_public_target name)
  set(target partita_public_${name})
  add_library(${target} INTERFACE)
  add_library(partita::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_link_libraries(${target} INTERFACE $<LINK_ONLY:partita_${name}>)
  target_include_directories(${target} INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  foreach(folder IN LISTS ARGN)
    target_include_directories(${target} INTERFACE
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}/include>)
  endforeach()
endfunction()

partita_public_target(core runtime api)
partita_public_target(jit jit)
target_link_libraries(partita_public_jit INTERFACE partita_public_core)
if(PARTITA_DATASET)
  partita_public_target(dataset dataset)
  target_link_libraries(partita_public_dataset INTERFACE partita_public_jit)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/PartitaEmbed.cmake")
