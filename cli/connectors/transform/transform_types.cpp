#include <fstream>
#include <iterator>
#include <ranges>

#include <freshet/cli/pipeline/registry.hpp>
#include <freshet/operators/transform/convert_bolt.hpp>
#include <freshet/operators/transform/field_bolts.hpp>
#include <freshet/operators/transform/filter_bolt.hpp>
#include <freshet/operators/transform/lua_bolt.hpp>
#include <freshet/operators/transform/regex_bolt.hpp>
#include <freshet/operators/transform/strip_html_bolt.hpp>
#include <freshet/operators/transform/unique_bolt.hpp>

namespace freshet::cli {
namespace {

using Names = std::vector<std::string>;

Effects changes_only(Names fields) {
  return {.writes = std::move(fields), .changes_count = false, .repeatable = true};
}

Dropped dropped_in(const TransformContext& context) {
  return context.drops_delete ? Dropped::deleted : Dropped::skipped;
}

/// One whose bolt refuses wrong settings.
class CheckedTransform : public Transform {
 public:
  void validate() const override { std::ignore = make_bolt({}); }
};

/// One whose bolt takes just a list of fields.
template <class FieldsBolt>
class OnFields : public CheckedTransform {
 public:
  void declare(Options& add) override {
    add.text("fields", "FIELD", fields_, "Names or dotted paths").required();
  }
  [[nodiscard]] Effects effects() const override { return changes_only(fields_); }
  [[nodiscard]] std::unique_ptr<Bolt> make_bolt(
      const TransformContext& /*context*/) const override {
    return std::make_unique<FieldsBolt>(fields_);
  }

 protected:
  Names fields_;
};

class Select final : public OnFields<SelectBolt> {
 public:
  [[nodiscard]] Effects effects() const override {
    return {.keeps = fields_, .changes_count = false, .repeatable = true};
  }
};

class Rename final : public CheckedTransform {
 public:
  void declare(Options& add) override {
    add.json("fields", fields_, "A map from old names to new ones").required();
  }
  [[nodiscard]] Effects effects() const override {
    Names fields;
    for (const auto& [from, to] : renamings()) fields.append_range(std::array{from, to});
    return changes_only(fields);
  }
  [[nodiscard]] std::unique_ptr<Bolt> make_bolt(
      const TransformContext& /*context*/) const override {
    return std::make_unique<RenameBolt>(renamings());
  }

 private:
  [[nodiscard]] std::vector<Renaming> renamings() const {
    std::vector<Renaming> all;
    try {
      for (const auto& [from, to] : fields_.view().members()) all.emplace_back(from, to.as_text());
    } catch (const BadRecord&) {
      throw ConfigError{"fields takes old and new names, as in {sku: id}"};
    }
    return all;
  }

  Json fields_;
};

class Set final : public CheckedTransform {
 public:
  void declare(Options& add) override {
    add.json("fields", fields_, "A map from fields to their values").required();
    add.boolean("overwrite", options_.overwrite, "Also replaces values that are there [true]");
  }
  [[nodiscard]] Effects effects() const override {
    return changes_only(fields_.view().members() | std::views::keys | std::ranges::to<Names>());
  }
  [[nodiscard]] std::unique_ptr<Bolt> make_bolt(
      const TransformContext& /*context*/) const override {
    return std::make_unique<SetBolt>(fields_, options_);
  }

 private:
  Json fields_;
  SetOptions options_;
};

class Filter final : public CheckedTransform {
 public:
  void declare(Options& add) override {
    add.text("keep", "CONDITION", keep_, "The records to pass on");
    add.text("drop", "CONDITION", drop_, "The records to drop");
  }
  [[nodiscard]] Effects effects() const override {
    return {.writes = Names{}, .changes_count = true, .repeatable = true};
  }
  [[nodiscard]] std::unique_ptr<Bolt> make_bolt(const TransformContext& context) const override {
    if (keep_.empty() == drop_.empty()) {
      throw ConfigError{R"(it needs either "keep" or "drop", with a condition such as n >= 5)"};
    }
    return std::make_unique<FilterBolt>(
        drop_.empty() ? parse_condition(keep_) : Condition{std::not_fn(parse_condition(drop_))},
        dropped_in(context));
  }

 private:
  std::string keep_;
  std::string drop_;
};

class Convert final : public CheckedTransform {
 public:
  void declare(Options& add) override {
    const auto read_types = [this](const std::string& text) {
      options_.types.append_range(parse_column_types(text));
    };
    add.parsed("types", "FIELD:TYPE", read_types, "A map such as {amount: number, day: date}")
        .as_pairs(':')
        .required();
    add.text("locale", "NAME", options_.locale, "How text spells numbers and dates");
    add.text("date_format", "PATTERN", options_.date_format, "Such as dd.MM.yyyy, or epoch_millis");
  }
  [[nodiscard]] Effects effects() const override {
    return changes_only(options_.types | std::views::transform(&TypedColumn::name) |
                        std::ranges::to<Names>());
  }
  [[nodiscard]] std::unique_ptr<Bolt> make_bolt(
      const TransformContext& /*context*/) const override {
    return std::make_unique<ConvertBolt>(options_);
  }

 private:
  ConvertOptions options_;
};

class Regex final : public CheckedTransform {
 public:
  void declare(Options& add) override {
    const auto read_pattern = [this](const std::string& text) {
      // A YAML block ends in a line break that nobody means.
      options_.pattern = text.substr(0, text.find_last_not_of('\n') + 1);
    };
    const auto read_otherwise = [this](const std::string& text) {
      using enum RegexOptions::Otherwise;
      if (text != "reject" && text != "keep" && text != "drop") {
        throw ConfigError{"it takes reject, keep or drop"};
      }
      options_.otherwise = text == "keep" ? keep : text == "drop" ? drop : reject;
    };
    add.text("field", "FIELD", options_.field, "The text to take apart [message]");
    add.parsed("pattern", "PATTERN", read_pattern, R"(Has named groups, such as (?<status>\d+))")
        .required()
        .verbatim = true;
    add.text("into", "FIELD", options_.into, "The object for the new fields");
    add.parsed("otherwise", "ACTION", read_otherwise, "For a record that does not match [reject]");
  }
  [[nodiscard]] Effects effects() const override {
    return {.writes = RegexBolt{options_}.targets(),
            .changes_count = options_.otherwise == RegexOptions::Otherwise::drop,
            .repeatable = true};
  }
  [[nodiscard]] std::unique_ptr<Bolt> make_bolt(const TransformContext& context) const override {
    RegexOptions options = options_;
    options.dropped = dropped_in(context);
    return std::make_unique<RegexBolt>(std::move(options));
  }

 private:
  RegexOptions options_;
};

class Unique final : public CheckedTransform {
 public:
  void declare(Options& add) override {
    add.text("fields", "FIELD", fields_, "The arrays").required();
    add.text("by", "FIELD", by_, "Compares objects by this field alone");
  }
  [[nodiscard]] Effects effects() const override { return changes_only(fields_); }
  [[nodiscard]] std::unique_ptr<Bolt> make_bolt(
      const TransformContext& /*context*/) const override {
    return std::make_unique<UniqueBolt>(UniqueOptions{.fields = fields_, .by = by_});
  }

 private:
  Names fields_;
  std::string by_;
};

class Lua final : public CheckedTransform {
 public:
  void declare(Options& add) override {
    add.parsed("script", "LUA", std::bind_front(&Lua::set_script, this), "Runs for each record")
        .verbatim = true;
    add.parsed("file", "FILE", std::bind_front(&Lua::read_script, this), "Holds the script",
               Option::Kind::path);
    add.json("params", options_.params, "The script's global params");
    add.size("max_memory", options_.max_memory, "For one record [64MiB]");
    add.count("max_instructions", options_.max_instructions, 1, 10'000'000'000,
              "For one record [10000000]");
  }
  [[nodiscard]] Effects effects() const override { return {.repeatable = true}; }
  [[nodiscard]] std::unique_ptr<Bolt> make_bolt(const TransformContext& context) const override {
    if (options_.script.empty()) throw ConfigError{R"(it needs a "script", or a "file" with one)"};
    LuaOptions options = options_;
    if (context.id_setter == this) options.id_field = context.id_field;
    options.dropped = dropped_in(context);
    options.tolerates_stale_parts = context.source && !context.source->reassembles();
    return std::make_unique<LuaBolt>(options);
  }

 private:
  void set_script(std::string text) {
    if (!options_.script.empty()) throw ConfigError{R"(give "script" or "file", not both)"};
    options_.script = std::move(text);
  }

  void read_script(const std::filesystem::path& path) {
    constexpr std::uintmax_t longest = std::uintmax_t{1} << 20U;
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (!error && size > longest) throw ConfigError{"a script may have at most 1 MiB"};
    std::ifstream file;
    if (!error) file.open(path, std::ios::binary);
    if (!file.is_open()) {
      throw ConfigError{std::format("cannot read {}: {}", path.string(),
                                    error ? error.message() : "check its permissions")};
    }
    std::string text{std::istreambuf_iterator{file}, {}};
    set_script(text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0));
    options_.name = path.filename();
  }

  LuaOptions options_;
};

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): the generated list of connectors calls it
void add_transform(Registry& registry) {
  registry.add<Select>("select");
  registry.add<OnFields<DropBolt>>("drop");
  registry.add<Rename>("rename");
  registry.add<Set>("set");
  registry.add<Filter>("filter");
  registry.add<Convert>("convert");
  registry.add<Regex>("regex");
  registry.add<OnFields<StripHtmlBolt>>("strip_html");
  registry.add<Unique>("unique");
  registry.add<Lua>("lua");
}

}  // namespace freshet::cli
