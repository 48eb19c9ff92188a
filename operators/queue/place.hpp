#pragma once

#include <string>
#include <string_view>

namespace freshet::queue {

/// What a message says beside its body. A dead letter has it in its `place`, for `freshet retry`.
struct Addressee {
  std::string id;
  bool is_delete = false;
};

/// Such as `orders, id "7"`. An id that is empty or not UTF-8 is left out.
std::string place_of(std::string where, std::string_view id, bool is_delete);
/// The inverse. Throws `BadRecord` if the id is damaged.
Addressee addressee_in(std::string_view place);

}  // namespace freshet::queue
