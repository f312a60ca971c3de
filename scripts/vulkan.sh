# shellcheck shell=bash disable=SC2154
# Gives tests a Vulkan driver that runs on the CPU, under Khronos's validation layer. It needs environment.sh and $root.
#
# To run one test by hand:
#   root=$PWD && source scripts/environment.sh && source scripts/vulkan.sh && use_lavapipe
#   tests/support/fail_on_validation.sh build/tests/bin/test_vulkan_crowd

# Exports the variables that make lavapipe the only Vulkan driver, so that it is vulkan:0 on any PC. It also sets
# $vulkan to the environment's folder.
use_lavapipe() {
  local folder=$root/build/vulkan
  vulkan=$(ensure_environment vulkan)
  mkdir -p "$folder"/{cache,layers,loader}

  # The environment's other libraries must not replace a program's own, so the loader gets a folder to itself.
  ln -sfn "$vulkan/lib/libvulkan.so.1" "$folder/loader/libvulkan.so.1"
  export LD_LIBRARY_PATH=$folder/loader${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  export VK_DRIVER_FILES=$vulkan/share/vulkan/icd.d/lvp_icd.x86_64.json
  # The tests' faulty driver wraps this library.
  export LULLWORK_LAVAPIPE=$vulkan/lib/libvulkan_lvp.so
  # Tuned tile sizes and the records of exports stay out of the user's own folders.
  export XDG_CACHE_HOME=$folder/cache XDG_DATA_HOME=$folder/data
  # Compiling shaders takes most of a Vulkan test's time, so all checkouts share lavapipe's cache of them.
  export MESA_SHADER_CACHE_DIR=$cache/lavapipe

  # The layer's manifest names its library without a folder, and the toolchain's loader would not find it.
  sed "s|\"libVkLayer_khronos_validation.so\"|\"$vulkan/lib/libVkLayer_khronos_validation.so\"|" \
    "$vulkan/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json" >"$folder/layers/validation.json"
  export VK_LAYER_PATH=$folder/layers VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
  # A gamer's PC has overlays that load themselves into every Vulkan program.
  export VK_LOADER_LAYERS_DISABLE='~implicit~'
  export VK_KHRONOS_VALIDATION_REPORT_FLAGS=error,warn,perf VK_KHRONOS_VALIDATION_VALIDATE_SYNC=true
  # Without this setting, the synchronisation checks ignore what shaders read and write.
  export VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC=true
}
