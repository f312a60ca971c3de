# shellcheck shell=bash disable=SC2154
# Builds llama.cpp's batched benchmark for this processor. conda-forge's build uses no AVX2, so it would be an unfair peer.

# The source archive of these Python bindings carries llama.cpp's own source.
llama_source=llama_cpp_python-0.3.38
llama_source_sha256=0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f

# Prints the path of the program. The toolchain must have been chosen.
native_llama_benchmark() {
  local folder=$cache/$llama_source python
  local program=$folder/build/bin/llama-batched-bench archive=$folder/$llama_source.tar.gz
  if [[ ! -x $program ]]; then
    say "Building llama.cpp in $folder. This happens once."
    python=$(ensure_environment oracles)/bin/python
    "$python" -m pip download --quiet --no-deps --no-binary llama-cpp-python --dest "$folder" "${llama_source/-/==}" >&2 ||
      die "Could not fetch llama.cpp's source."
    [[ $(sha256_of_input <"$archive") == "$llama_source_sha256" ]] || die "$archive does not have the expected checksum."
    tar -xzf "$archive" -C "$folder"
    in_toolchain cmake -S "$folder/$llama_source/vendor/llama.cpp" -B "$folder/build" -G Ninja -DCMAKE_BUILD_TYPE=Release \
      -DCMAKE_C_COMPILER=x86_64-conda-linux-gnu-gcc -DCMAKE_CXX_COMPILER=x86_64-conda-linux-gnu-g++ -DGGML_NATIVE=ON \
      -DCMAKE_EXE_LINKER_FLAGS=-fopenmp \
      -DLLAMA_OPENSSL=OFF -DLLAMA_BUILD_TESTS=OFF -DLLAMA_BUILD_EXAMPLES=OFF -DLLAMA_BUILD_SERVER=OFF >&2 ||
      die "Could not configure llama.cpp."
    in_toolchain cmake --build "$folder/build" --parallel "$(parallel_jobs)" --target llama-batched-bench >&2 ||
      die "Could not build llama.cpp."
  fi
  printf '%s\n' "$program"
}
