# Fails if one of HEADERS includes anything but another of them, or the standard library.
cmake_minimum_required(VERSION 4.4)

foreach(header IN LISTS HEADERS)
  file(STRINGS "${header}" includes REGEX "^#include .*[./]")
  foreach(line IN LISTS includes)
    string(REGEX REPLACE "^#include <freshet/([^>]*)>.*" "\\1" included "${line}")
    if(NOT included IN_LIST HEADERS)
      message(SEND_ERROR "${header} is installed, but not what it needs: ${line}")
    endif()
  endforeach()
endforeach()
