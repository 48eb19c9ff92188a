#include "format_once.hpp"

#if _GLIBCXX_RELEASE == 16
template std::__format::_Sink_iter<char> std::__format::__do_vformat_to<char, 1>(
    std::__format::_Sink_iter<char>, std::string_view, std::format_context&);
#endif

// The linker is told to find this. Otherwise, if libstdc++ came first, it would take that library's
// engine, which is C++20's and lacks `{:?}`.
extern "C" const char freshet_format_engine = 0;
