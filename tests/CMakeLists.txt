find_package(GTest REQUIRED)
include(GoogleTest)

freshet_add_folders(support topology runtime simulation)
freshet_add_all_folders(operators)
freshet_add_folders(integration faults workers storm cli status install examples formats fuzz campaign)

set(FRESHET_LABEL_PREFIX interop-)
freshet_add_all_folders(interop)
