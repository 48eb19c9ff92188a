# A project outside the checkout. It takes Freshet from FRESHET_GIT_URL, or else as it is installed.
cmake_minimum_required(VERSION 4.4)
project(shop LANGUAGES CXX)

if(FRESHET_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(freshet GIT_REPOSITORY "${FRESHET_GIT_URL}" GIT_TAG "${FRESHET_GIT_TAG}")
  FetchContent_MakeAvailable(freshet)
else()
  find_package(freshet REQUIRED)
endif()

add_executable(shop shop.cpp)
target_link_libraries(shop PRIVATE freshet::freshet)

# A command of its own, which links every connector.
if(WITH_COMMAND)
  find_package(freshet REQUIRED COMPONENTS cli)
  add_executable(own_command own_command.cpp)
  target_link_libraries(own_command PRIVATE freshet::cli)
endif()
