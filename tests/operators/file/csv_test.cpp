#include <format>

#include <freshet/topology/errors.hpp>

#include "file_fixture.hpp"

namespace freshet::testing {
namespace {

using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class Csv : public FileFixture {
 protected:
  /// What one cell becomes, or the reason for its dead letter.
  std::string typed(std::string_view cell, ColumnType type, FileOptions options = {}) {
    options.types = {{.name = "v", .type = type}};
    const char delimiter = options.delimiter.value_or(',');
    const Loaded loaded =
        load("in.csv", std::format("k{0}v\n1{0}\"{1}\"\n", delimiter, cell), options);
    if (!loaded.letters.empty()) return loaded.letters[0].reason;
    return std::string{Json::parse(loaded.documents.at(0))["v"].text()};
  }
  std::string number(std::string_view cell, const std::string& locale = {}) {
    return typed(cell, ColumnType::number, {.locale = locale});
  }
  std::string date(std::string_view cell, const std::string& locale = {},
                   const std::string& pattern = {}) {
    return typed(cell, ColumnType::date, {.locale = locale, .date_format = pattern});
  }
};

const auto both = ElementsAre(R"({"id":"007","name":"Zoë"})", R"({"id":"8","name":"Al"})");

TEST_F(Csv, UntidyFilesGiveTheSameDocumentsAsACleanOne) {
  for (const std::string text : {
           "id,name\n007,Zoë\n8,Al\n",
           "\xef\xbb\xbfid,name\r\n007,Zoë\r\n8,Al",
           "id,name\r007,Zoë\r8,Al\r",
           "\nid,name\n\n007,Zoë\n,\n  \n\"\",\"\"\n8,Al\n,,,\n",
           "id;name\n007;Zoë\n8;Al\n",
           "id\tname\n007\tZoë\n8\tAl\n",
           "id|name\n007|Zoë\n8|Al\n",
           "\"id\", \"name\"\n\"007\", \"Zoë\" \n 8 , Al \n",
           "id,name,,\n007,Zoë,,\n8,Al,,\n",
           "id,name\n007,Zoë,\n8,Al,,\n",
           "sep=;\nid;name\n007;Zoë\n8;Al\n",
           "Staff\nid,name\n007,Zoë\n8,Al\n",
           "Staff list;\n;\nid;name\n007;Zoë\n8;Al\n",
           "Staff, in March\nid;name\n007;Zoë\n8;Al\n",
       }) {
    const Loaded loaded = load("IN.CSV", text);
    EXPECT_THAT(loaded.documents, both) << text << loaded.error;
    EXPECT_EQ(loaded.status, 0) << text;
  }
}

TEST_F(Csv, QuotedCellsKeepDelimitersQuotesAndLineBreaks) {
  const Loaded loaded = load("in.csv", "a,b\r\n\"x,\r\n\"\"y\"\"\",\" z \"\r\n5\" disk,\\\r\n");
  EXPECT_THAT(loaded.documents,
              ElementsAre(R"({"a":"x,\r\n\"y\"","b":" z "})", R"({"a":"5\" disk","b":"\\"})"));
  EXPECT_THAT(loaded.lines, ElementsAre(2, 4));
}

TEST_F(Csv, RowsSurviveWhereverTheReadsEnd) {
  std::string text = "n,t\r\n";
  std::vector<std::string> documents;
  for (int n = 0; n < 60'000; ++n) {
    text += std::format("{},\"\"\"\r\n,\"\r\n", n);
    documents.push_back(std::format(R"({{"n":"{}","t":"\"\r\n,"}})", n));
  }
  const Loaded loaded = load("in.csv", text);
  EXPECT_TRUE(loaded.documents == documents);
  EXPECT_EQ(loaded.lines.back(), 120'000);
}

TEST_F(Csv, TheDelimiterIsNotConfusedWithWhatCellsHold) {
  EXPECT_THAT(load("in.csv", "a;b\n1,5;2,5\n").documents, ElementsAre(R"({"a":"1,5","b":"2,5"})"));
  EXPECT_THAT(load("in.csv", "a,b\n1,x;y;z\n2,x;y;z\n").documents[0], R"({"a":"1","b":"x;y;z"})");
  EXPECT_THAT(load("in.csv", "mail\na@x\nb;c\nd@x\n").documents[1], R"({"mail":"b;c"})");
}

TEST_F(Csv, WhatIsAmbiguousNamesTheFlagThatSettlesIt) {
  const std::string mixed = "a;b,c\n1;2,3\n";
  EXPECT_THAT(load("in.csv", mixed).error, HasSubstr("--delimiter"));
  EXPECT_THAT(load("in.csv", mixed, {.delimiter = ';'}).documents,
              ElementsAre(R"({"a":"1","b,c":"2,3"})"));

  const std::string grouped = "Who,,What\nid,name,age\n1,Al,3\n";
  const Loaded loaded = load("in.csv", grouped);
  EXPECT_EQ(loaded.status, 2);
  EXPECT_THAT(loaded.error, HasSubstr("--header-line"));
  EXPECT_THAT(load("in.csv", grouped, {.header_line = 2}).lines, ElementsAre(3));

  EXPECT_THAT(load("in.csv", "name\nSmith, Jo\nDoe, Al\n").error, HasSubstr("--header-line"));
  EXPECT_THAT(load("in.csv", "Sales\nland,2023,2024\nx,1,2\n").error, HasSubstr("--header-line"));
}

TEST_F(Csv, BlankAndRepeatedHeadersLoseNoCell) {
  EXPECT_THAT(load("in.csv", ",a,a,a_2\n0,1,2,3\n,4\n").documents,
              ElementsAre(R"({"column_1":"0","a":"1","a_3":"2","a_2":"3"})",
                          R"({"a":"4","a_3":"","a_2":""})"));
}

TEST_F(Csv, EachFileHasItsOwnHeader) {
  EXPECT_THAT(run_spout({.paths = {folder.write("1.csv", "a,b\n1,2\n"),
                                   folder.write("2.csv.gz", gzipped("b;a\n3;4\n"))}})
                  .documents,
              ElementsAre(R"({"a":"1","b":"2"})", R"({"b":"3","a":"4"})"));
}

TEST_F(Csv, ABadRowIsOneDeadLetterAndCostsNoNeighbour) {
  for (const std::string bad : {"1,x,y", "1,\"open", "1,\"a\"b", ",no id", "```"}) {
    for (const std::string last : {"8,Al\n", "8,\"Al\"\n"}) {
      const Loaded loaded =
          load("in.csv", std::format("id,name\n{}\n007,Zoë\n{}", bad, last), {.id_field = "ID"});
      EXPECT_THAT(loaded.documents, both) << bad << loaded.error;
      EXPECT_THAT(loaded.ids, ElementsAre("007", "8"));
      ASSERT_THAT(loaded.letters, SizeIs(1)) << bad;
      EXPECT_EQ(loaded.letters[0].original, bad);
      EXPECT_THAT(loaded.letters[0].place, EndsWith("in.csv:2"));
    }
  }
}

TEST_F(Csv, APartOfABadlyQuotedCellIsNotTakenForARow) {
  const Loaded loaded = load("in.csv", "id,name\n007,Zoë\n1,\"one\nsay \"hi\" there\"\n8,Al\n");
  EXPECT_THAT(loaded.documents, both);
  EXPECT_THAT(loaded.letters, SizeIs(2));
}

TEST_F(Csv, AQuoteThatRunsPastTheLimitStopsTheRun) {
  std::string text = "a,b\n1,2\n3,\"open\n";
  for (int n = 0; n < 200'000; ++n) text += "5,6\n";
  const Loaded loaded = load("in.csv", text, {.max_record_bytes = 1000});
  EXPECT_EQ(loaded.status, 1);
  EXPECT_THAT(loaded.error, AllOf(HasSubstr("in.csv:3:"), HasSubstr("close that quote")));
}

TEST_F(Csv, AnOversizedRowCostsNoNeighbour) {
  for (const std::string rows_before : {"", "007,Zoë\n"}) {
    const std::string text =
        std::format("id,name\n{}1,\"{}\"\n8,Al\n", rows_before, std::string(5'000'000, '\n'));
    const Loaded loaded = load("in.csv", text, {.max_record_bytes = 1000});
    EXPECT_EQ(loaded.documents.back(), R"({"id":"8","name":"Al"})");
    EXPECT_THAT(loaded.letters, SizeIs(1));
  }
}

TEST_F(Csv, TsvWithoutQuotingKeepsItsQuotes) {
  EXPECT_THAT(load("in.tsv", "a\tb\n\"Big\" Jo\t1\n\t\"open\n").documents,
              ElementsAre(R"({"a":"\"Big\" Jo","b":"1"})", R"({"a":"","b":"\"open"})"));
}

TEST_F(Csv, BytesThatDoNotFitStopTheRunAtTheirLine) {
  const std::string text = "id,name\n8,Al\n007,Zo\xeb\n9,Bo\n";
  for (const std::string encoding : {"", "ascii"}) {
    const Loaded loaded = load("in.csv", text, {.encoding = encoding});
    EXPECT_THAT(loaded.documents, SizeIs(1));
    EXPECT_THAT(loaded.error, AllOf(HasSubstr("in.csv:3:"), HasSubstr("--encoding")));
  }
  EXPECT_EQ(load("in.csv", text, {.encoding = "windows-1252"}).documents.at(1),
            R"({"id":"007","name":"Zoë"})");
  EXPECT_THAT(load("in.csv", "id,name\n007,Zo\xeb\n", {.encoding = "ascii"}).error,
              HasSubstr("in.csv:2:"));
}

TEST_F(Csv, AWorkbookIsToldApart) {
  EXPECT_THAT(load("in.xlsx", "PK\x03\x04\x14\0"s).error, HasSubstr("save it as CSV UTF-8"));
}

TEST_F(Csv, AnUnknownColumnListsTheOthers) {
  const Loaded loaded = load("in.csv", "no,No\n1,2\n", {.id_field = "NO"});
  EXPECT_EQ(loaded.status, 2);
  EXPECT_THAT(loaded.error, AllOf(HasSubstr("--id-field"), HasSubstr(R"("no", "No")")));
  EXPECT_THAT(loaded.documents, IsEmpty());
  EXPECT_THAT(load("in.csv", "a,b\n1,2\n", {.types = parse_column_types("c:date")}).error,
              HasSubstr("--types"));
}

TEST_F(Csv, NumbersKeepTheirDigitsInAnyLocale) {
  EXPECT_EQ(number(""), "null");
  EXPECT_EQ(number("1.10"), "1.10");
  EXPECT_EQ(number("12"), "12.0");
  EXPECT_EQ(number("−.5"), "-0.5");
  EXPECT_EQ(number("1.5e3"), "1.5e3");
  EXPECT_EQ(number("1,234,567.25"), "1234567.25");
  EXPECT_EQ(number("1,234", "en"), "1234.0");
  EXPECT_EQ(number("1,234", "de"), "1.234");
  EXPECT_EQ(number("-12.345.678.901.234.567.890,5", "de_DE.UTF-8"), "-12345678901234567890.5");
  EXPECT_EQ(number("1 234,5", "fr-FR"), "1234.5");
  EXPECT_EQ(number("1\u00a0234,5", "fr"), "1234.5");
  EXPECT_EQ(typed("00120", ColumnType::integer), "120");
  EXPECT_EQ(typed("1.2e1", ColumnType::integer), "12");
  EXPECT_EQ(typed("Yes", ColumnType::boolean), "true");
}

TEST_F(Csv, ANumberThatDoesNotFitNamesTheFlag) {
  for (const std::string_view cell :
       {"1,234", "12,5", "1.234,5", "12 kg", "NaN", "∞", "--1", "-", "(5)", "5-", "1 2"}) {
    EXPECT_THAT(number(cell), AllOf(HasSubstr(cell), HasSubstr("--locale")));
  }
  EXPECT_THAT(number("1234.5", "de"), HasSubstr("--locale"));
  EXPECT_THAT(number("1.5", "de"), HasSubstr("--locale"));
  EXPECT_THAT(typed("1.234", ColumnType::number, {.delimiter = ';'}), HasSubstr("--locale"));
  EXPECT_THAT(typed("1.5", ColumnType::integer), HasSubstr("--types"));
}

TEST_F(Csv, DatesBecomeIso) {
  EXPECT_EQ(date("2024/02/29"), R"("2024-02-29")");
  EXPECT_EQ(date("2024-02-29 13:05:09.123456+01:00", "de"),
            R"("2024-02-29T13:05:09.123456+01:00")");
  EXPECT_EQ(date("31 Jan 2024"), R"("2024-01-31")");
  EXPECT_EQ(date("01/02/2024", "en-GB"), R"("2024-02-01")");
  EXPECT_EQ(date("1/2/24", "en-US"), R"("2024-01-02")");
  EXPECT_EQ(date("1/2/2024 1:05 PM", "en-US"), R"("2024-01-02T13:05:00")");
  EXPECT_EQ(date("01.02.2024 13:05", "de"), R"("2024-02-01T13:05:00")");
  EXPECT_EQ(date("1. März 1500", "de"), R"("1500-03-01")");
  EXPECT_EQ(date("20240201 00:30 +0100", "", "yyyyMMdd HH:mm Z"), R"("2024-01-31T23:30:00Z")");
}

TEST_F(Csv, ADateThatIsDoubtfulOrImpossibleNamesTheFlag) {
  for (const std::string_view cell : {"01/02/2024", "2023-02-29", "2024-01-01 25:00", "45322"}) {
    EXPECT_THAT(date(cell), AllOf(HasSubstr("--locale"), HasSubstr("--date-format"))) << cell;
  }
  EXPECT_THAT(date("31/01/2024", "en-US"), HasSubstr("--locale"));
  EXPECT_THAT(date("30.02.2024", "de"), HasSubstr("--locale"));
}

TEST_F(Csv, OptionsThatCannotWorkAreRefusedAtOnce) {
  EXPECT_THROW(load("in.csv", "", {.locale = "en-GV"}), ConfigError);
  EXPECT_THROW(load("in.csv", "", {.locale = "german"}), ConfigError);
  EXPECT_THROW(load("in.csv", "", {.date_format = "DD/MM/YYYY"}), ConfigError);
  EXPECT_THROW(load("in.csv", "", {.encoding = "klingon"}), ConfigError);
  EXPECT_THROW(load("in.csv", "", {.delimiter = '"'}), ConfigError);
  EXPECT_THROW(parse_column_types("amount"), ConfigError);
  EXPECT_THROW(parse_column_types("amount:money"), ConfigError);
}

}  // namespace
}  // namespace freshet::testing
