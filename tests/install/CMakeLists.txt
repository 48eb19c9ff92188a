# Built here too, so that the linter sees them. scripts/interop/install builds them as a stranger would.
freshet_program(shop SOURCES shop/shop.cpp LINK freshet::freshet)
freshet_program(own_command SOURCES shop/own_command.cpp LINK freshet::cli)
set_target_properties(shop own_command PROPERTIES EXCLUDE_FROM_ALL ON)
