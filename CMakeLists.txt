cmake_minimum_required(VERSION 3.21)
project(casehard LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Eigen3 3.4.1 EXACT CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
find_package(Threads REQUIRED)

# Two Eigen variants in one binary crash, so each instruction set gets a module of its own.
if(APPLE AND CMAKE_OSX_ARCHITECTURES)
  set(processor "${CMAKE_OSX_ARCHITECTURES}")
else()
  set(processor "${CMAKE_SYSTEM_PROCESSOR}")
endif()
if(processor MATCHES "^(x86_64|AMD64|amd64)$")
  set(all_levels "baseline;v3;v4")
else()
  set(all_levels "baseline")
endif()
set(CASEHARD_LEVELS "${all_levels}" CACHE STRING "Instruction sets to build: baseline, v3, v4")

if(MSVC)
  set(flags_common /bigobj)
  set(flags_v3 /arch:AVX2)
  set(flags_v4 /arch:AVX512)
else()
  set(flags_common -Wall -Wextra -fno-math-errno -ffp-contract=fast)
  set(flags_v3 -mavx2 -mfma -mbmi -mbmi2 -mf16c)
  set(flags_v4 ${flags_v3} -mavx512f -mavx512dq -mavx512cd -mavx512bw -mavx512vl)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 warns falsely inside its own AVX-512 header.
  list(APPEND flags_v4 -Wno-maybe-uninitialized -Wno-uninitialized)
endif()

file(GLOB sources CONFIGURE_DEPENDS cpp/*/*.cpp)
list(FILTER sources EXCLUDE REGEX "/cpu\\.cpp$")

foreach(level IN LISTS CASEHARD_LEVELS)
  set(module _core_${level})
  pybind11_add_module(${module} NO_EXTRAS ${sources})
  target_include_directories(${module} PRIVATE cpp)
  target_link_libraries(${module} PRIVATE Eigen3::Eigen Threads::Threads)
  target_compile_options(${module} PRIVATE ${flags_common} ${flags_${level}})
  # Eigen's fast square root turns infinity into NaN under AVX-512.
  target_compile_definitions(
    ${module} PRIVATE EIGEN_MPL2_ONLY EIGEN_DONT_PARALLELIZE EIGEN_FAST_MATH=0
                      CASEHARD_MODULE=${module}
                      CASEHARD_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
  install(TARGETS ${module} DESTINATION casehard)
endforeach()

pybind11_add_module(_cpu NO_EXTRAS cpp/bindings/cpu.cpp)
install(TARGETS _cpu DESTINATION casehard)

install(DIRECTORY examples DESTINATION casehard)
