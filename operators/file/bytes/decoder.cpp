#include <array>
#include <format>

#include <unicode/ucnv.h>

#include <freshet/operators/file/bytes/sources.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::file {
namespace {

icu::LocalUConverterPointer open_converter(const std::string& encoding) {
  UErrorCode status = U_ZERO_ERROR;
  icu::LocalUConverterPointer converter{ucnv_open(encoding.c_str(), &status)};
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &status);
  ucnv_setFromUCallBack(converter.getAlias(), UCNV_FROM_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &status);
  if (U_FAILURE(status)) {
    throw ConfigError{std::format(
        "--encoding: \"{}\" is unknown; try a name such as windows-1252, utf-16le or shift_jis",
        encoding)};
  }
  return converter;
}

class Decoder final : public ByteSource {
 public:
  Decoder(Window encoded, const std::string& encoding)
      : input_{std::move(encoded)}, encoding_{encoding}, from_{open_converter(encoding)} {}

  std::size_t read(std::span<char> into) override {
    while (!failed_ && !flushed_) {
      if (const std::size_t size = convert_some(into); size > 0) return size;
      if (!failed_) input_.refill();
    }
    if (!failed_) return 0;
    if (const std::size_t size = drain_pivot(into); size > 0) return size;
    throw FatalError{std::format(
        "the bytes here are not {}: name the file's encoding with --encoding", encoding_)};
  }

 private:
  std::size_t convert_some(std::span<char> into) {
    const std::string_view input = input_.unread();
    const char* source = input.begin();
    char* target = into.data();
    UErrorCode status = U_ZERO_ERROR;
    ucnv_convertEx(to_.getAlias(), from_.getAlias(), &target, target + into.size(), &source,
                   input.end(), pivot_.begin(), &pivot_read_, &pivot_written_, pivot_.end(),
                   /*reset=*/0, /*flush=*/static_cast<UBool>(input_.ended()), &status);
    input_.consume(static_cast<std::size_t>(source - input.begin()));
    failed_ = U_FAILURE(status) && status != U_BUFFER_OVERFLOW_ERROR;
    flushed_ = U_SUCCESS(status) && input_.ended();
    return static_cast<std::size_t>(target - into.data());
  }

  /// ICU stops at a bad byte with the good text before it still half converted.
  std::size_t drain_pivot(std::span<char> into) {
    char* target = into.data();
    const UChar* source = pivot_read_;
    UErrorCode status = U_ZERO_ERROR;
    ucnv_fromUnicode(to_.getAlias(), &target, target + into.size(), &source, pivot_written_,
                     nullptr, /*flush=*/0, &status);
    pivot_read_ += source - pivot_read_;
    return static_cast<std::size_t>(target - into.data());
  }

  Window input_;
  std::string encoding_;
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_ = open_converter("UTF-8");
  std::array<UChar, 4096> pivot_{};
  UChar* pivot_read_ = pivot_.data();
  UChar* pivot_written_ = pivot_.data();
  bool failed_ = false;
  bool flushed_ = false;
};

}  // namespace

bool differs_from_utf8(const std::string& encoding) {
  return !encoding.empty() && ucnv_getType(open_converter(encoding).getAlias()) != UCNV_UTF8;
}

std::unique_ptr<ByteSource> decode(Window encoded, const std::string& encoding) {
  return std::make_unique<Decoder>(std::move(encoded), encoding);
}

}  // namespace freshet::file
