// What strategies, filters and macros mean, beyond the conformance cases.
#include <catch2/catch.hpp>

#include "language.hpp"
#include "partita/resolve.hpp"

namespace {

// Both with the optimiser and without.
bool keeps(const std::string& strategy, const std::string& filter, const std::string& type,
           const std::string& value, const partita::Bindings& bindings) {
  const std::string schema = R"({"v": ")" + type + "\"}";
  const auto result = language::route(language::build(strategy, filter, schema), {value}, bindings);
  CHECK(result ==
        language::route(language::build(strategy, filter, schema, false), {value}, bindings));
  CHECK_FALSE(result.starts_with("failed"));
  return result != "filtered";
}

std::string one_field(const std::string& attributes) {
  return R"([{"source": "v", "name": "p", )" + attributes + "}]";
}

}  // namespace

TEST_CASE("a term keeps exactly its values") {
  struct Row {
    std::string type;
    std::string filter;
    std::vector<std::string> kept;
    std::vector<std::string> dropped;
    std::string field{};
  };
  const std::string day = R"("type": "day")";
  const std::vector<Row> rows{
      {"int", "v=${MM}", {"2"}, {"3", "NULL"}},
      {"int", "v != 3", {"2", "4"}, {"3", "NULL"}},
      {"int", "v NOT IN (1, 2, ${dd}, 4)", {"3"}, {"1", "4", "29", "NULL"}},
      {"long", "v between -1 and 1", {"-1", "1"}, {"-2", "2"}},
      {"long", "v is null", {"NULL"}, {"0"}},
      {"long", "v Is Not Null", {"0"}, {"NULL"}},
      {"boolean", "v in (TRUE, true, true)", {"true"}, {"false"}},
      {"double", "v = 0", {"0.0", "-0.0"}, {"4.9E-324", "NaN"}},
      {"double", "v > Infinity", {"NaN"}, {"Infinity"}},
      {"float", "v in (0.1, NaN, -0.0)", {"0.1", "NaN", "0"}, {"0.2"}},
      {"decimal(9,2)", "v in (1.5, -2, 300)", {"1.50", "-2.00", "300"}, {"2", "1.51"}},
      {"decimal(9,2)", "v between 1 and ${MM}", {"1", "2"}, {"0.99", "2.01"}},
      {"string", "v=''", {""}, {"NULL", "X1"}},
      {"string", "v is null", {"NULL"}, {"Null", ""}},
      {"string", "v > z", {"é", "za"}, {"z", "Z"}},
      {"string", "v in (a,'b c',\"d\"\"\",$$5,$x)", {"a", "b c", "d\"", "$5", "$x"}, {"b"}},
      {"string", "v　= a　and v<>b", {"a"}, {"b"}},
      {"bytes", "v=AQI=", {"AQI="}, {"AQM="}},
      {"uuid",
       "v=F79C3E09-677C-4BBD-A479-3F349CB785E7",
       {"f79c3e09-677c-4bbd-a479-3f349cb785e7"},
       {"NULL"}},
      {"date",
       "v in (20240229, 2024-03-01, 2024/3/5)",
       {"2024-02-29", "2024-03-05"},
       {"2024-03-02"}},
      {"date", "v <= '${yyyy-MM-dd} 10:00'", {"2024-02-29"}, {"2024-03-01"}},
      {"timestamp",
       "v=2024-02-29",
       {"2024-02-29T00:00", "2024-02-29T23:59:59.999999"},
       {"2024-03-01T00:00"}},
      {"timestamp", "v=2024-02-29T00:00Z", {"2024-02-29T08:00"}, {"2024-02-29T00:00"}},
      {"timestamptz", "v <= 2024-02-29", {"2024-02-29T15:59:59Z"}, {"2024-02-29T16:00Z"}},
      {"timestamptz", "v > ${yyyyMMdd}", {"2024-02-29T16:00Z"}, {"2024-02-29T15:59:59Z"}},
      {"timestamptz", "v != 2024-02-29", {"2024-02-28T15:59Z"}, {"2024-02-28T16:00Z"}},
      {"long", "v=19700102", {"57600000", "143999999"}, {"57599999", "144000000", "19700102"}, day},
      {"long", "v=1970010", {"1970010"}, {"0"}, day},
      {"long", "v >= 1970-01-01T00:00:00.0005Z", {"1"}, {"0"}, day},
      {"int",
       "v between 1970-01-02 and 9999-01-01",
       {"57600", "2147483647"},
       {"57599"},
       day + R"(, "unit": "s")"},
      {"long",
       "v between 0001-01-01 and 9999-12-31",
       {"-9223372036854775808", "9223372036854775807"},
       {},
       day + R"(, "unit": "ns")"},
      {"long", "v > 1970-01-01T00:00:00.000000005Z", {"6"}, {"5"}, day + R"(, "unit": "ns")"},
      {"long", "v=1970-01-01", {"57599999999999"}, {"57600000000000"}, day + R"(, "unit": "ns")"},
      {"long",
       "v >= 2024-02-01",
       {"1022024", "1012025"},
       {"30012024"},
       day + R"(, "parse": "ddMMyyyy")"},
      {"long", "p in (1, 2)", {"0", "86400000"}, {"-1", "NULL"}, day},
      {"date", "p=2024", {"2024-01-01"}, {"2023-12-31"}, R"("transform": "year")"},
      {"date", "p=54", {"2024-01-01"}, {"2023-12-31"}, R"("transform": "year")"},
      {"date", "p < ${yyyy-MM}", {"2024-01-31"}, {"2024-02-01"}, R"("transform": "month")"},
      {"date", "p=${yyyyMMdd}", {"2024-02-29"}, {"2024-02-28"}, R"("transform": "day")"},
      {"long", "p=1969-12-31-23", {"-1"}, {"0"}, R"("transform": "hour")"},
      // The strategy would fail on the dropped value.
      {"long", "v < 2030-01-01", {"0"}, {"9223372036854775807"}, day},
  };
  const partita::Bindings bindings{.business_date = "2024-02-29", .zone = "Asia/Shanghai"};
  for (const Row& row : rows) {
    const std::string strategy = row.field.empty() ? "" : one_field(row.field);
    for (const auto* values : {&row.kept, &row.dropped}) {
      for (const std::string& value : *values) {
        INFO(row.type << ": " << row.filter << " on " << value);
        CHECK(keeps(strategy, row.filter, row.type, value, bindings) == (values == &row.kept));
      }
    }
  }
}

TEST_CASE("fields at the ends of their ranges") {
  const std::vector<std::array<std::string, 4>> rows{
      {R"("type": "year")", "long", "253402300799999", "p=9999"},
      {R"("type": "year")", "long", "253402300800000",
       "failed: \"v\" is 253402300800000, which is outside"},
      {R"("type": "year")", "long", "-62135596800000", "p=1"},
      {R"("type": "year")", "long", "-62135596800001", "failed"},
      {R"("type": "year", "unit": "s")", "long", "18446744073709552", "failed"},
      {R"("type": "hour", "unit": "us")", "long", "-1", "p=23"},
      {R"("transform": "hour")", "timestamptz", "1969-12-31T23:59:59.999999Z", "p=1969-12-31-23"},
      {R"("type": "day", "parse": "dd/MM/yyyy")", "string", "30/02/2024",
       "failed: \"v\" is \"30/02/2024\""},
      {R"("type": "day", "parse": "dd/MM/yyyy")", "string", "NULL", "p=__HIVE_DEFAULT_PARTITION__"},
      {R"("type": "range", "size": 10)", "long", "-9223372036854775800", "p=-9223372036854775800"},
      {R"("type": "range", "size": 10)", "long", "-9223372036854775801", "failed"},
      {R"("type": "range", "size": 9223372036854775807)", "int", "-1", "p=-9223372036854775807"},
      {R"("transform": "truncate[10]")", "int", "-2147483640", "p=-2147483640"},
      {R"("transform": "truncate[10]")", "int", "-2147483641", "failed"},
      {R"("transform": "truncate[10]")", "decimal(3,1)", "-99.0", "p=-99.0"},
      {R"("transform": "truncate[10]")", "decimal(3,1)", "-99.1", "failed"},
      {R"("type": "identity")", "string", "/a:b/", "p=%2Fa%3Ab%2F"},
      {R"("type": "identity")", "string", "%3A", "p=%253A"},
      {R"("type": "dateMacro", "macro": "yyyyMMdd~1d+1M-1d")", "date", "9999-12-15", "p=99991231"},
      {R"("type": "dateMacro", "macro": "yyyyMMdd+1d")", "date", "9999-12-31", "failed"},
      {R"("type": "dateMacro", "macro": "HH-1m")", "date", "0001-01-01", "failed"},
      {R"("type": "dateMacro", "macro": "yyyyMMddHH-25H")", "long", "0", "p=1969123023"},
  };
  for (const auto& [field, type, value, expected] : rows) {
    for (const bool optimize : {true, false}) {
      INFO(field << " on " << value);
      const auto program =
          language::build(one_field(field), "", R"({"v": ")" + type + "\"}", optimize);
      const std::string result = language::route(program, {value});
      CHECK((expected.starts_with("failed") ? result.substr(0, expected.size()) : result) ==
            expected);
    }
  }
}

TEST_CASE("macros on awkward days") {
  const std::vector<std::array<const char*, 4>> rows{
      {"$[yyyyMMdd]", "2024-02-29T17:30Z", "Asia/Shanghai", "20240301"},
      {"$[yyyyMMdd-1d]", "2025-03-10 00:30", "America/New_York", "20250309"},
      {"$[yyyyMMdd-1M] $[yyyyMMdd~2M]", "2023-07-31", "UTC", "20230630 20230228"},
      {"$[yyyyMMddhh]", "2024-02-29 21:15", "UTC", "2024022909"},
      {"${yyyyMMdd HH}", "2024-03-01 09:00", "UTC", "20240229 00"},
      {"$[yyyyMMdd+1d]", "2011-12-29 12:00", "Pacific/Apia", "20111231"},
      {"$[MMMM'ddld]", "2024-02-01", "UTC", "0202'2929"},
      {"$[yyyy+7000y-7000y]", "9000-01-01", "UTC", "9000"},
      {"$[yyyyMMdd+2147483647S]", "2024-01-01", "UTC", "20240125"},
      {"$[dd%2147483647d　-　1d ]", "2024-01-09", "UTC", "08"},
      {"$$[dd] $5 $", "2024-01-09", "UTC", "$[dd] $5 $"},
  };
  for (const auto& [text, now, zone, expected] : rows) {
    CHECK(partita::expand(text, {.execution_time = now, .zone = zone}).text == expected);
  }
}

TEST_CASE("no amount wraps around into a valid date") {
  for (const char unit : std::string_view{"yMQqdDEFwWHkhKaz"}) {
    for (const std::string amount : {"+2147483647", "-2147483647", "+1073741824", "-357913942"}) {
      const std::string macro = "yyyy" + amount + unit;
      INFO(macro);
      CHECK_THAT(language::refusal([&] { (void)partita::expand("${" + macro + "}"); }),
                 Catch::Contains(" gives a"));
      const auto program = language::build(
          one_field(R"("type": "dateMacro", "macro": ")" + macro + "\""), "", R"({"v": "long"})");
      CHECK(language::route(program, {"0"}).starts_with("failed"));
    }
  }
}

TEST_CASE("clocks can be columns") {
  const bool optimize = GENERATE(true, false);
  const auto bound = [&](const std::string& type, bool is_business) {
    partita::Source source{
        .filter = "ds=${yyyyMMddHH}",
        .schema = partita::parse_schema(R"({"ds": "string", "t": ")" + type + "\"}")};
    (is_business ? source.business_date_column : source.execution_time_column) = "t";
    return partita::compile(source, {.optimize = optimize});
  };
  const partita::Bindings shanghai{.zone = "Asia/Shanghai"};
  CHECK(language::route(bound("long", true), {"1970010108", "0"}, shanghai).empty());
  CHECK(language::route(bound("date", true), {"2024022900", "2024-02-29"}, shanghai).empty());
  CHECK(language::route(bound("timestamp", true), {"2024022910", "2024-02-29T10:00"}, shanghai)
            .empty());
  CHECK(language::route(bound("string", true), {"2024022918", "2024-02-29T10:00Z"}, shanghai)
            .empty());
  CHECK(language::route(bound("string", true), {"x", "NULL"}) == "filtered");
  CHECK(language::route(bound("string", true), {"x", "soon"}) ==
        R"(failed: "t" is "soon", which is no date or time)");
  // The business date follows each record's execution time, unless it is given.
  CHECK(language::route(bound("date", false), {"2024022900", "2024-03-01"}).empty());
  CHECK(
      language::route(bound("date", false), {"2020010100", "NULL"}, {.business_date = "2020-01-01"})
          .empty());
}

TEST_CASE("a custom field calls the host's function") {
  const partita::Function length{{"length", 1, {partita::Kind::String}, {partita::Kind::Int}},
                                 [](const partita::Value& value) {
                                   const auto& text = std::get<std::string>(value);
                                   if (text == "boom") throw std::runtime_error{"it broke"};
                                   return text.empty() ? partita::Value{}
                                                       : partita::Value{std::ssize(text)};
                                 }};
  partita::Source source{one_field(R"("type": "custom", "function": "length")"), "",
                         partita::parse_schema(R"({"v": "string"})")};
  const partita::CompileOptions options{{length}, GENERATE(true, false)};
  const auto program = partita::compile(source, options);
  CHECK(language::route(program, {"abc"}) == "p=3");
  CHECK(language::route(program, {""}) == "p=__HIVE_DEFAULT_PARTITION__");
  CHECK(language::route(program, {"NULL"}) == "p=__HIVE_DEFAULT_PARTITION__");
  CHECK_THAT(language::route(program, {"boom"}), Catch::Contains("it broke"));
  source.filter = "v != boom and p > 1";
  CHECK(language::route(partita::compile(source, options), {"boom"}) == "filtered");
  CHECK(language::route(partita::compile(source, options), {"a"}) == "filtered");
}

TEST_CASE("a resolved filter reads back as itself") {
  const auto resolved = partita::resolve(
      "`a b` <> \"it's $${x}\" and c.d not in (1,${dd}) and e between 1 and '' and f is not null;",
      {.business_date = "2024-02-29"});
  CHECK(
      resolved.text ==
      "`a b`!='it''s $${x}' and c.d not in ('1', '29') and e between '1' and '' and f is not null");
  CHECK(partita::resolve(resolved.text).text == resolved.text);
  CHECK_THROWS_AS(resolved.path(), partita::Error);
  CHECK(partita::resolve("a=x/y and b=''").path() == "a=x%2Fy/b=__HIVE_DEFAULT_PARTITION__");
  CHECK_THROWS_AS(partita::resolve("a=1 and a=2").path(), partita::Error);
}

TEST_CASE("schemas in both forms") {
  const auto spelt = [](std::string_view json) {
    std::string text;
    for (const auto& field : partita::parse_schema(json).fields) {
      text += field.name + ":" + field.type.name() + " ";
    }
    return text;
  };
  CHECK(spelt(R"j({"type": "Decimal(9, 2)", "No.": "int", "a": "date", "a.b": "uuid"})j") ==
        "type:decimal(9,2) No.:int a:date a.b:uuid ");
  CHECK(partita::parse_schema(R"({"r.s.x": "long", "r.y": "string"})") ==
        partita::parse_schema(R"({"type": "record", "name": "E", "fields": [{"name": "r", "type":
          {"type": "record", "name": "R", "fields": [{"name": "s", "type": {"type": "record",
           "name": "S", "fields": [{"name": "x", "type": ["null", "int", "long"]}]}},
           {"name": "y", "type": {"type": "enum", "name": "Y", "symbols": ["A"]}}]}}]})"));
  CHECK(spelt(R"({"type": "record", "name": "E", "namespace": "n", "fields": [
      {"name": "a", "type": {"type": "long", "logicalType": "timestamp-millis"}},
      {"name": "b", "type": {"type": "long", "logicalType": "local-timestamp-micros"}},
      {"name": "c", "type": {"type": "fixed", "name": "Money", "size": 8, "logicalType": "decimal",
                             "precision": 12, "scale": 3}},
      {"name": "d", "type": {"type": "array", "items": "n.Money"}},
      {"name": "e", "type": {"type": "string", "logicalType": "date"}}]})") ==
        "a:timestamptz b:timestamp c:decimal(12,3) d:list<decimal(12,3)> e:string ");
}
