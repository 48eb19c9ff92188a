freshet_connector(schedule SOURCES schedule.cpp LINK freshet::schedule)
