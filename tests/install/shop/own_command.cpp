#include <freshet/cli/command.hpp>

int main(int argc, char** argv) { return freshet::run_command(argc, argv); }
