// Linked with libstdc++ ahead of Freshet, as a user's program may be.

#include <format>

int main() { return std::format("{:?}", "a\n") == R"("a\n")" ? 0 : 1; }
