freshet_library(test_model_server SOURCES model_server.cpp replies.cpp PUBLIC freshet::elasticsearch)
