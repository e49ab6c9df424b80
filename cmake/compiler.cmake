# Compiler settings for every target of this project.

set(REPLAN_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")
# In one large unit the compiler runs out of its allowance for inlining.
option(REPLAN_UNITY_CORE "Let a unity build include the search code" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Only the search code gains from -O3, and asks for it itself.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(REPLAN_CCACHE ccache)
if(REPLAN_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${REPLAN_CCACHE})
endif()
find_program(REPLAN_MOLD mold)
if(REPLAN_MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# Designated initializers leave out the fields that have defaults.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these inside std::string and std::optional (bugs 105329, 80635).
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(PROJECT_IS_TOP_LEVEL)
  add_compile_options(-Werror)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_options(-march=x86-64-v2)
endif()
if(REPLAN_SANITIZE)
  # Debian's gRPC, Protocol Buffers and Abseil are built without sanitizers and
  # with NDEBUG, on which their headers' layouts depend, so it stays defined.
  # Instrumented code compiles as fast at -Og as at -O0, and slower at -O1.
  set(CMAKE_CXX_FLAGS_RELEASE "-Og -g1 -DNDEBUG -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=${REPLAN_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${REPLAN_SANITIZE})
endif()
