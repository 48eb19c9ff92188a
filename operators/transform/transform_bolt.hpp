#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include <freshet/topology/bolt.hpp>
#include <freshet/topology/record.hpp>

namespace freshet {

/// What becomes of a record that a transform drops.
enum class Dropped : std::uint8_t {
  skipped,
  /// It goes on as a delete, since an earlier version of it may have passed.
  deleted,
};

/// The base of bolts that change the document of each `Record`. Deletes pass untouched.
class TransformBolt : public Bolt {
 public:
  explicit TransformBolt(Dropped dropped = Dropped::skipped);
  ~TransformBolt() override;

  [[nodiscard]] BoltDeclaration declare() const final { return {.fields = record_fields()}; }
  void check(const BoltInputs& inputs) const final;
  void prepare(BoltContext& context) final;
  void execute(const Tuple& input, Emitter& out) final;

 protected:
  /// Ends with one call of `pass` or `drop`, or with `pass_part` for each part, or throws
  /// `BadRecord` before any of these.
  virtual void transform(JsonView document) = 0;

  void pass(JsonView document) { out_->emit(record_.with_source(document).values()); }
  void drop();
  /// The part with `number`, from 1, gets the record's id with `#` and that number after it.
  void pass_part(JsonView document, std::size_t number);

  [[nodiscard]] const Record& record() const { return record_; }
  [[nodiscard]] Dropped dropped() const { return dropped_; }

 private:
  struct Task;

  JsonView document_of(Value source);

  Dropped dropped_;
  std::unique_ptr<Task> task_;
  RecordReader reader_;
  // These are set during `execute`.
  Record record_;
  const Origin* origin_ = nullptr;
  Emitter* out_ = nullptr;
};

}  // namespace freshet
