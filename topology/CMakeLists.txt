find_package(spdlog REQUIRED)
find_package(ICU REQUIRED GLOBAL COMPONENTS uc i18n)

# xxHash is used as a header, so that hashes of short keys are inlined.
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
add_library(xxhash::inline INTERFACE IMPORTED GLOBAL)
target_include_directories(xxhash::inline INTERFACE "${XXHASH_INCLUDE_DIR}")
target_compile_definitions(xxhash::inline INTERFACE XXH_INLINE_ALL)

freshet_library(topology
  SOURCES log.cpp value.cpp
  API errors.hpp log.hpp value.hpp
  PUBLIC Threads::Threads
  PRIVATE spdlog::spdlog ICU::uc xxhash::inline)

freshet_add_folders(json)
