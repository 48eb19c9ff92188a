#include <freshet/operators/schedule/window.hpp>

#include <format>
#include <utility>

#include <freshet/operators/scalars/instant.hpp>

namespace freshet::schedule {

Window::Window(Settings settings, Spout& spout, TaskContext& context)
    : settings_{std::move(settings)},
      spout_{spout},
      schema_{Schema::intern({.component = context.task().component,
                              .stream = std::string{default_stream},
                              .fields = spout.declare().fields})},
      skipped_{context.counter("skipped")} {}

Next Window::next(SpoutEmitter& out) {
  out_ = &out;
  return spout_.next(*this);
}

void Window::reject(DeadLetter letter, Value message_id) {
  out_->reject(std::move(letter), message_id);
}

void Window::send(Values values, const SpoutEmitOptions& options) {
  if (options.stream != default_stream || options.signal ||
      values.size() != schema_.fields.size()) {
    return out_->emit(values, options);
  }
  const Tuple tuple{schema_, values.data(), {.sequence = next_sequence(), .key = options.key}};
  bool admitted = false;
  try {
    admitted = admits(reader_.read(tuple));
  } catch (const BadRecord& fault) {
    DeadLetter letter{.key = options.key, .reason = fault.what()};
    spout_.describe(tuple, letter);
    return reject(std::move(letter), options.message_id);
  }
  if (admitted) return out_->emit(values, options);
  out_->emit(values,
             {.stream = too_old_stream, .message_id = options.message_id, .key = options.key});
  skipped_.add();
}

bool Window::admits(const Record& record) {
  if (record.is_delete()) return true;
  const JsonView value = record.source.as_json().find(settings_.time_field).value_or(JsonView{});
  const auto time = scalars::read_instant(
      value.type() == JsonView::Type::string ? strings_.read(value) : value.text(), settings_.zone);
  if (time) return *time >= settings_.start;
  throw BadRecord{
      std::format("the window needs a time such as 2024-01-31T10:30:00Z or 1706697000 in {:?}, but "
                  "finds {:.60}",
                  settings_.time_field, value.is_null() ? "nothing" : value.text())};
}

}  // namespace freshet::schedule
