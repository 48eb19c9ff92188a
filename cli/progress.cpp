#include <freshet/cli/progress.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <format>
#include <utility>

#include <sys/ioctl.h>
#include <unistd.h>

#include <freshet/topology/log_settings.hpp>

namespace freshet::cli {
namespace {

constexpr double seconds_between_lines = 5;
constexpr double seconds_averaged = 10;

bool terminal_takes_bar() {
  return log::goes_to_terminal() && log::format() == log::Format::text &&
         log::level() <= log::Level::info;
}

std::size_t terminal_columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string with_commas(std::uint64_t number) {
  if (number < 1000) return std::to_string(number);
  return std::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

std::string clock_text(std::chrono::seconds time) {
  const std::int64_t seconds = time.count();
  if (seconds < 3600) return std::format("{}:{:02}", seconds / 60, seconds % 60);
  return std::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

}  // namespace

std::string Progress::figures() const {
  std::string text = share ? std::format("{}%  ", static_cast<int>(*share * 100)) : "";
  text += std::format("{} records  {}/s", with_commas(records),
                      with_commas(static_cast<std::uint64_t>(std::round(records_per_second))));
  if (left) text += std::format("  {} left", clock_text(*left));
  if (dead_letters > 0) text += std::format("  {} dead", with_commas(dead_letters));
  return text;
}

std::string Progress::bar(std::size_t columns) const {
  // The bar's width depends on the terminal alone, so that it stays still as the figures grow.
  constexpr std::size_t kept_for_figures = 58;
  constexpr std::size_t narrowest = 8;
  constexpr std::size_t widest = 40;
  std::string line;
  if (share && columns >= kept_for_figures + narrowest) {
    const std::size_t width = std::min(columns - kept_for_figures, widest);
    const auto filled = static_cast<std::size_t>(*share * static_cast<double>(width));
    line = std::format("[{:<{}}] ", std::string(filled, '='), width);
  }
  line += figures();
  if (line.size() > columns) line.resize(std::min(line.rfind("  ", columns), columns));
  return line;
}

ProgressDisplay::ProgressDisplay(std::shared_ptr<const FileProgress> input, bool allow_bar)
    : input_{std::move(input)}, has_bar_{allow_bar && terminal_takes_bar()} {
  if (!has_bar_) return;
  log::redirect([this](std::string_view line) {
    const std::scoped_lock lock{mutex_};
    draw(line);
  });
}

ProgressDisplay::~ProgressDisplay() {
  if (!has_bar_) return;
  log::redirect({});
  bar_.clear();
  draw({});
}

void ProgressDisplay::show(const Report& report) {
  const Progress progress = measure(report);
  const Sample& now = recent_.back();
  if (has_bar_) {
    const std::scoped_lock lock{mutex_};
    bar_ = progress.bar(terminal_columns() - 1);  // writing the last column would wrap
    draw({});
  } else if (now.seconds >= logged_.seconds + seconds_between_lines &&
             now.records > logged_.records) {
    logged_ = now;
    log::info("{}", progress.figures());
  }
}

Progress ProgressDisplay::measure(const Report& report) {
  Progress progress{.records = report.total("acked"), .dead_letters = report.total("dead_letters")};
  const Sample now{.seconds = report.elapsed.count(), .records = progress.records};
  recent_.push_back(now);
  while (recent_[1].seconds < now.seconds - seconds_averaged) recent_.pop_front();
  const Sample& then = recent_.front();
  progress.records_per_second =
      static_cast<double>(now.records - then.records) / (now.seconds - then.seconds);

  const auto total = static_cast<double>(input_->bytes_total);
  if (input_->open_ended || total == 0) return progress;
  // Reading runs ahead of the server, so only the bytes of the records that are acked count.
  const auto resumed = static_cast<double>(input_->bytes_resumed);
  const double bytes_per_record =
      std::max(static_cast<double>(input_->bytes_read) - resumed, 0.0) /
      static_cast<double>(std::max({report.total("read"), now.records, std::uint64_t{1}}));
  const double done =
      std::min(resumed + (bytes_per_record * static_cast<double>(now.records)), total);
  progress.share = share_ = std::max(share_, done / total);
  if (const double speed = progress.records_per_second * bytes_per_record; speed > 0) {
    progress.left = std::chrono::seconds{std::llround(std::ceil((total - done) / speed))};
  }
  return progress;
}

void ProgressDisplay::draw(std::string_view line) const {
  const std::string text = std::format("\r\x1b[K{}{}", line, bar_);
  std::ignore = std::fwrite(text.data(), 1, text.size(), stderr);
}

Summary run_with_progress(const Topology& topology, RunOptions options,
                          std::shared_ptr<const FileProgress> input, bool allow_bar) {
  const std::filesystem::path& letters = options.dead_letter_file;
  const std::uintmax_t letters_size =
      std::filesystem::is_regular_file(letters) ? std::filesystem::file_size(letters) : 0;
  ProgressDisplay display{std::move(input), allow_bar};
  options.on_progress = [&](const Report& report) { display.show(report); };
  return {.report = run(topology, options), .first_new_letter = letters_size};
}

}  // namespace freshet::cli
