#include <lua.hpp>

#include <format>

#include <freshet/operators/transform/lua_bolt.hpp>
#include <freshet/topology/json/json_builder.hpp>

#include "trial.hpp"

namespace freshet::testing {
namespace {

Trial script(std::string source, LuaOptions options = {}) {
  options.script = std::move(source);
  return trial<LuaBolt>(options);
}

/// The JSON of an expression's value.
std::string value_of(std::string_view expression, std::string_view record = "{}") {
  const std::string result = script(std::format("return {{v = {}}}", expression))(record);
  return result.starts_with('{') ? result.substr(5, result.size() - 6) : result;
}

TEST(Lua, LeavesWhatItDoesNotTouchAsItWasSpelled) {
  const std::string members =
      R"("z":[],"y":{},"x":null,"big":123456789012345678901234567890,"d":[1.10,1.1,-0,1E2,1e400],)"
      R"("s":"\u00e9\/","half":"\ud800","\ud800":{"b":[[],{},null],"a":0.1000000000000000055511})";
  EXPECT_EQ(script("record.n = record.n + 1; record.b = true; record.a = 2.0")(
                std::format(R"({{{},"n":9007199254740992}})", members)),
            std::format(R"({{{},"n":9007199254740993,"a":2.0,"b":true}})", members));
  const std::string deepest =
      std::format(R"({{"a":{}{}}})", repeated("[", 999), repeated("]", 999));
  EXPECT_EQ(script("return record")(deepest), deepest);
}

TEST(Lua, KeepsTheDigitsOfValuesThatItMoves) {
  EXPECT_EQ(
      value_of(
          "{record.price, record.big, 'n' .. record.big, record.o, record.l, record.x}",
          R"({"price":12345678901234.567890,"big":18446744073709551616,"o":{},"l":[],"x":null})"),
      R"([12345678901234.567890,18446744073709551616,"n18446744073709551616",{},[],null])");
  EXPECT_EQ(value_of("{{}, object(), null, record.x == null}", R"({"x":null})"),
            "[[],{},null,true]");
  EXPECT_THAT(value_of("record.big + 1", R"({"big":18446744073709551616})"),
              is_rejected("arithmetic"));
}

TEST(Lua, DropsOnNilFalseOrAnEmptyList) {
  auto lua = script("if record.how == 1 then return nil end return record.how");
  for (const char* const how : {"1", "false", "[]"}) {
    EXPECT_EQ(lua(std::format(R"({{"how":{}}})", how)), "");
  }
  EXPECT_EQ(lua(R"({"how":true})"), R"({"how":true})");
  EXPECT_EQ(lua(R"({"how":{}})"), "{}");
  EXPECT_EQ(lua.counter("skipped"), 3);
}

TEST(Lua, GivesEachPartAnIdOfItsOwn) {
  auto split = script("return record.items");
  EXPECT_EQ(split(R"({"items":[{"n":1},{"n":2}]})", "7"), "{\"n\":1}\n{\"n\":2}");
  split(R"({"items":[{},{}]})");
  const auto& parts = split.emitted();
  EXPECT_EQ(parts.at(0).tuple["id"], Value{"7#1"});
  EXPECT_EQ(parts.at(1).tuple["id"], Value{"7#2"});
  EXPECT_NE(parts.at(2).tuple.origin().ordinal, parts.at(3).tuple.origin().ordinal);
  EXPECT_EQ(split.counter("extra_parts"), 2);
}

TEST(Lua, PassesNoPartOfASplitThatWouldLoseOne) {
  const std::string twins = R"({"items":[{"id":1},{"id":"1"}]})";
  EXPECT_THAT(script("return record.items", {.id_field = "id"})(twins), is_rejected("two parts"));
  EXPECT_THAT(script("return record.items", {.dropped = Dropped::deleted})(twins, "7"),
              is_rejected("mirrors"));
  EXPECT_THAT(script("return record.items")(R"({"items":[{},5]})"), is_rejected("a number"));
}

TEST(Lua, RejectsARecordThatFailsAndGoesOn) {
  auto lua = script("\nrecord.b = record.a.b .. id", {.name = "clean.lua"});
  EXPECT_THAT(lua("{}"), is_rejected("clean.lua:2: attempt to index a nil value (field 'a')"));
  EXPECT_EQ(lua(R"({"a":{"b":"x"}})", "7"), R"({"a":{"b":"x"},"b":"x7"})");
}

TEST(Lua, RejectsWhatJsonCannotHold) {
  for (const auto& [expression, reason] : std::vector<std::pair<std::string, std::string>>{
           {"0/0", "NaN"},
           {"('é'):sub(1, 1)", "UTF-8"},
           {"{1, nil, 3}", "gap"},
           {"{1, a = 2}", "named key"},
           {"{[true] = 1}", "no string"},
           {"type", "function"},
           {"string", "userdata"},
           {"error({})", "no string"},
           {"(function() local t = {} t[1] = t return t end)()", "holds itself"}}) {
    EXPECT_THAT(value_of(expression), is_rejected(reason)) << expression;
  }
}

TEST(Lua, RefusesAScriptThatCannotWork) {
  EXPECT_THAT([] { script("\nrecord.a = = 1"); }, is_refused("script:2:"));
  EXPECT_THAT([] { script("\x1bLuaT"); }, is_refused("binary chunk"));
  EXPECT_THAT([] { script("function run(record) record.a = 1 end"); }, is_refused("does nothing"));
  EXPECT_EQ(script("record = {a = 1}")("{}"), R"({"a":1})");
}

TEST(Lua, HasNothingThatReachesOutsideOrVaries) {
  for (const char* const name :
       {"io", "os", "require", "package", "load", "loadfile", "dofile", "debug", "coroutine", "_G",
        "string.dump", "('').dump", "collectgarbage", "getmetatable", "setmetatable", "rawset",
        "xpcall", "math.random", "warn"}) {
    EXPECT_EQ(value_of(std::format("type({})", name)), R"("nil")") << name;
  }
  EXPECT_EQ(value_of("tostring({}) .. ('%s %%p'):format(type) .. tostring(null)"),
            R"("tablefunction %pnull")");
  EXPECT_THAT(value_of("('%-9p'):format('x')"), is_rejected("differ"));
}

TEST(Lua, CarriesNothingFromOneRecordToTheNext) {
  auto lua = script(R"(
    count = (count or 0) + 1
    params.n = params.n + 1
    record.seen = {count, params.n, type(math.x), type(tonumber)}
    tonumber = 5
    pcall(function() math.x = 1 end))",
                    {.params = Json::parse(R"({"n":10})")});
  for (int round = 0; round < 2; ++round)
    EXPECT_EQ(lua("{}"), R"({"seen":[1,11,"nil","function"]})");
}

TEST(Lua, IteratesAndSortsInAFixedOrder) {
  EXPECT_EQ(script(R"(
    local keys = {}
    record.c, record.b, record.y = 1, 1, nil
    for key in pairs(record) do keys[#keys + 1] = key end
    for key in next, record do keys[#keys + 1] = key; record[key] = nil end
    local words = {'bb', 'c', 'aa', 'a', 'ddd'}
    table.sort(words, function(a, b) return #a < #b end)
    local numbers = {3, 1.5, 2}
    table.sort(numbers)
    table.sort(keys, function() return false end)
    table.sort({1, 2, 3, 4, 5}, function() return true end)
    return {k = table.concat(keys), n = numbers, w = table.concat(words, ' ')})")(
                R"({"z":1,"y":1,"a":1})"),
            R"({"k":"zabcabcz","n":[1.5,2,3],"w":"c a bb aa ddd"})");
}

TEST(Lua, StopsEveryRunawayAndThenWorksAgain) {
  const LuaOptions limits{.max_memory = std::size_t{4} << 20U, .max_instructions = 1'000'000};
  for (const auto& [body, limit] : std::vector<std::pair<std::string, std::string>>{
           {"while true do end", "max_instructions"},
           {"while true do pcall(function() while true do end end) end", "max_instructions"},
           {"pcall(string.find, ('a'):rep(99), ('a*'):rep(20) .. 'b')", "max_instructions"},
           {"(' '):rep(1e5):gsub('%s+x', '')", "max_instructions"},
           {"('('):rep(1e5):match('%b()')", "max_instructions"},
           {"(''):rep(1 << 62)", "max_instructions"},
           {"table.move({}, 1, 1 << 62, 1)", "max_instructions"},
           {"local t = {} for i = 1, 1e9 do table.insert(t, 1, i) end", "max_instructions"},
           {"local s = ('x'):rep(1e6) while true do local _ = s .. 'y' end", "max_instructions"},
           {"local s = (' '):rep(1e6) while true do tonumber(s) end", "far longer"},
           {"pcall(string.rep, 'x', 5e6)", "max_memory"},
           {"local s = 'x' while true do s = s .. s end", "max_memory"},
           {"t = {} for i = 1, 1e9 do t[i] = {} end", "max_memory"},
           {"local function f() return 1 + f() end f()", "max_memory"},
           {"local function f() ('x'):gsub('x', f) end f()", "overflow"},
           {"local t = {} for i = 1, 99 do t = {t, t} end record.t = t", "max_memory"}}) {
    auto lua =
        script(std::format("if record.bad then {} end record.s = #('x'):rep(1e6)", body), limits);
    EXPECT_THAT(lua(R"({"bad":true})"), is_rejected(limit)) << body;
    EXPECT_EQ(lua("{}"), R"({"s":1000000})") << body;
  }
}

TEST(Lua, MatchesPatternsAsLuaItselfDoes) {
  const std::string all_results = R"(
    local function show(ok, ...)
      local values = table.pack(...)
      for i = 1, values.n do values[i] = tostring(values[i]) end
      return ok and table.concat(values, '|') or 'error'
    end
    local s, p, init = record[1], record[2], record[3]
    return {r = table.concat({
      show(pcall(string.find, s, p, init)), show(pcall(string.find, s, p, init, true)),
      show(pcall(string.match, s, p, init)), show(pcall(string.gsub, s, p, '<%0%1%%>')),
      show(pcall(string.gsub, s, p, {a = 'A', b = false}, init)),
      show(pcall(string.gsub, s, p, function(...) return select('#', ...) end)),
      show(pcall(function()
        local found = ''
        for a, b in s:gmatch(p, init) do found = found .. a .. ',' .. tostring(b) .. ';' end
        return found
      end))}, ' / ')})";
  const std::vector<std::string> pieces{
      "a", "b", ".",  "*",  "+",  "-", "?", "(",    ")",       "()",   "(a*)",   "(.-)", "^",
      "$", "%", "%a", "%D", "%s", "[", "]", "[^a]", "[a-c%d]", "%b()", "%f[%w]", "%1"};
  auto ours = script("local record = record.case " + all_results);
  const std::unique_ptr<lua_State, decltype(&lua_close)> theirs{luaL_newstate(), lua_close};
  luaL_openlibs(theirs.get());
  std::mt19937 random{3};
  for (int round = 0; round < 5000; ++round) {
    const std::string text = jumble(random, {"a", "a", "b", "1", " ", "(", ")", "]", "-", "^"}, 8);
    const std::string pattern = jumble(random, pieces, 5);
    const int init = round % 3 == 0 ? static_cast<int>(random() % 13) - 6 : 1;
    const std::string program =
        std::format("local record = {{'{}', '{}', {}}} {}", text, pattern, init, all_results);
    ASSERT_FALSE(luaL_dostring(theirs.get(), program.c_str()));
    lua_getfield(theirs.get(), -1, "r");
    ASSERT_EQ(ours(JsonObject{}.add("case", JsonArray{}.add(text).add(pattern).add(init)).text()),
              JsonObject{}.add("r", lua_tostring(theirs.get(), -1)).text())
        << text << " ~ " << pattern << " from " << init;
    lua_settop(theirs.get(), 0);
  }
}

}  // namespace
}  // namespace freshet::testing
