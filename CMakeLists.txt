# The TensorRT addon, which `kestrel build` compiles through cmake-js. binding.gyp builds the CPU
# addon from the same native/sources.json. JetPack 5 sets the floor: CMake 3.16 and GCC 9.
cmake_minimum_required(VERSION 3.16)
project(kestrel LANGUAGES CXX CUDA)

set(NODE_EXECUTABLE node CACHE STRING "Reads the list of sources")
set(TENSORRT_INCLUDE_DIR "" CACHE PATH "The folder that holds NvInfer.h")

function(read_list name)
  execute_process(
    COMMAND ${NODE_EXECUTABLE} -p "require('./native/sources.json').${name}.join(';')"
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    OUTPUT_VARIABLE items OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(${name} ${items} PARENT_SCOPE)
endfunction()
foreach(name shared addon cuda tensorrt defines)
  read_list(${name})
endforeach()

# Machine code for Xavier and Orin, and PTX that the driver compiles for any other GPU.
string(APPEND CMAKE_CUDA_FLAGS " -gencode arch=compute_87,code=sm_87")
string(APPEND CMAKE_CUDA_FLAGS " -gencode arch=compute_75,code=compute_75")
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
  string(APPEND CMAKE_CUDA_FLAGS " -gencode arch=compute_72,code=sm_72")
endif()
string(APPEND CMAKE_CUDA_FLAGS " -std=c++17 -Wno-deprecated-gpu-targets")
# cmake-js sets CMAKE_CXX_FLAGS, which stops CMake from reading CXXFLAGS itself.
string(APPEND CMAKE_CXX_FLAGS " -std=c++17 -fvisibility=hidden -Wall -Wextra $ENV{CXXFLAGS}")

add_library(kestrel_tensorrt MODULE ${shared} ${addon} ${cuda} ${tensorrt})
set_target_properties(kestrel_tensorrt PROPERTIES PREFIX "" SUFFIX ".node")
target_compile_definitions(kestrel_tensorrt PRIVATE ${defines})
target_include_directories(kestrel_tensorrt PRIVATE native)
target_include_directories(kestrel_tensorrt SYSTEM PRIVATE
  ${CMAKE_JS_INC} ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES} ${TENSORRT_INCLUDE_DIR})
target_link_libraries(kestrel_tensorrt PRIVATE ${CMAKE_DL_LIBS} pthread)
target_link_options(kestrel_tensorrt PRIVATE "LINKER:-z,nodelete" "LINKER:--exclude-libs,ALL")
