freshet_library(schedule
  SOURCES cron.cpp run_context.cpp scheduled_spout.cpp timetable.cpp window.cpp
  API cron.hpp scheduled_spout.hpp
  PUBLIC freshet::topology
  PRIVATE freshet::scalars)
