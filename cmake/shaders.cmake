# Compiles compute shaders to SPIR-V, and embeds them in a target.

# lullwork_shaders(TARGET FOLDER [COOPERATIVE name...]) takes every .comp file of the folder. The named ones are compiled
# a second time, with COOPERATIVE defined, as name_cooperative. The target can then include "shader_table.inc".
function(lullwork_shaders target folder)
  cmake_parse_arguments(ARG "" "" "COOPERATIVE" ${ARGN})
  find_program(GLSLC glslc REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.comp)
  file(GLOB includes CONFIGURE_DEPENDS ${folder}/include/*.glsl)
  list(TRANSFORM sources REPLACE "^.*/(.*)[.]comp$" "\\1" OUTPUT_VARIABLE names)
  list(TRANSFORM ARG_COOPERATIVE APPEND _cooperative)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/shaders)
  foreach(name IN LISTS names ARG_COOPERATIVE)
    string(REGEX REPLACE "_cooperative$" "" source ${name})
    set(options --target-env=vulkan1.2 -Werror -mfmt=c -I${folder}/include)
    if(NOT source STREQUAL name)
      list(APPEND options -DCOOPERATIVE)
    endif()
    add_custom_command(OUTPUT ${generated}/${name}.inc DEPENDS ${folder}/${source}.comp ${includes}
                       COMMAND ${GLSLC} ${options} ${folder}/${source}.comp -o ${generated}/${name}.inc VERBATIM)
    list(APPEND outputs ${generated}/${name}.inc)
    string(APPEND arrays "constexpr uint32_t ${name}_code[] =\n#include \"${name}.inc\"\n;\n")
    string(APPEND table "  {\"${name}\", ${name}_code},\n")
  endforeach()
  file(GENERATE OUTPUT ${generated}/shader_table.inc CONTENT "${arrays}constexpr Shader shader_table[] = {\n${table}};\n")
  add_custom_target(${target}_shaders DEPENDS ${outputs})
  add_dependencies(${target} ${target}_shaders)
  target_include_directories(${target} SYSTEM PRIVATE ${generated})
endfunction()
