#pragma once

// Every unit of the project starts with this. In C++23, libstdc++ 16 compiles the whole engine of
// std::format anew for each unit that uses it, which is half the time of a build.

#include <format>

#if _GLIBCXX_RELEASE == 16
extern template std::__format::_Sink_iter<char> std::__format::__do_vformat_to<char, 1>(
    std::__format::_Sink_iter<char>, std::string_view, std::format_context&);
#endif
