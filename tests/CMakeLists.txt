find_package(GTest REQUIRED)
include(GoogleTest)

freshet_add_folders(support topology runtime operators/http operators/elasticsearch operators/file
                    integration faults workers cli examples)
