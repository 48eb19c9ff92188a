#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace freshet::runtime {

/// `text` as the status server may show it: printable, cut after about `limit` bytes, and with
/// `***` in place of whatever looks like a secret.
///
/// That is a URL's user, password, query and fragment, a part of its path that looks random, and
/// the value after a word such as `password`, `token` or `Bearer`.
std::string shown_text(std::string_view text, std::size_t limit = 500);

}  // namespace freshet::runtime
