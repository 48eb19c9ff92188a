if(TARGET freshet::storm)
  freshet_program(storm_orders SOURCES storm_orders.cpp LINK freshet::storm)
endif()
