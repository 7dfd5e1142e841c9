#include <tests/support/support.hpp>

#include <fmt/format.h>

namespace tune::test {
namespace {

// `text` has {0} for a time that doubles.
Finished doubled(const std::string& text, const std::string& options = "") {
  const auto with = [&](const char* time) {
    std::string filled = text;
    for (std::size_t at = 0; (at = filled.find("{0}")) != std::string::npos;)
      filled.replace(at, 3, time);
    return filled;
  };
  write_file("old", with("100"));
  write_file("new", with("200"));
  EXPECT_EQ(shell("tune compare old old " + options).status, 0) << text;
  EXPECT_EQ(shell("tune compare new old " + options).status, 0) << text;
  Finished run = shell("tune compare old new " + options);
  EXPECT_EQ(run.status, 1) << text << run.out << run.err;
  return run;
}

auto fails(const std::string& entry) {
  return HasSubstr("FAIL         " + entry + ": 0.1 ms -> 0.2 ms");
}

std::string aggregate(const std::string& statistic, const std::string& value) {
  return fmt::format(
      R"({{"name": "sort_{0}", "run_name": "sort", "run_type": "aggregate", "aggregate_name": "{0}", "iterations": 4, "real_time": {1}, "time_unit": "us"}})",
      statistic, value);
}

TEST(CompareCommand, KeysAreNumbersHoweverTheFileWritesThem) {
  write_file("old", "m,alpha,tile,time_ms\n1024,0.5,\"1,2\",1.5\n2048,0.5,\"1,20\",2.5\n");
  write_file("new", "m,alpha,tile,time_ms\n\"1,024\",0.5,\"1,2\",1.5\n2 048,.5,\"1,20\",2.5\n");
  EXPECT_THAT(shell("tune compare old new --key m,alpha,tile").out, HasSubstr("2 compared, 0 not"));
  write_file("new", "m;alpha;time_ms\n1.024;0,5;1,5\n2.048;0,5;2,5\n");
  EXPECT_THAT(shell("tune compare old new --key m,alpha").out, HasSubstr("2 compared, 0 not"));
  write_file("new", "m;time_ms\n1.024;1\n");
  EXPECT_THAT(shell("tune compare old new").err, HasSubstr("may be 1.024 or 1024"));
}

TEST(CompareCommand, ReadsGoogleBenchmarksJson) {
  const Finished run = doubled(R"({"benchmarks": [
    {"name": "copy", "run_type": "iteration", "real_time": {0}, "time_unit": "us", "rate": -Infinity, "label": "NaN"},
    {"name": "huge", "run_type": "iteration", "skipped": true, "skip_message": "no room", "real_time": 0, "time_unit": "ns"},
    {"name": "fit_BigO", "run_name": "fit", "run_type": "aggregate", "aggregate_name": "BigO", "real_coefficient": 2},)" +
                               aggregate("mean", "{0}") + "," + aggregate("stddev", "1") + "," +
                               aggregate("cv", "NaN") + "]}");
  EXPECT_THAT(run.out,
              AllOf(fails("copy"), fails("sort"), HasSubstr("huge: skipped on both sides: no room"),
                    HasSubstr("2 compared, 1 not")));
}

TEST(CompareCommand, ReadsGoogleBenchmarksCsv) {
  const Finished run = doubled(R"(Running ./bench
Load Average: 0.52, 0.58, 0.59
name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,error_occurred,error_message
"copy/8",{0}7,{0},99,us,1e+09,,,,
"sort_mean",4,{0},{0},us,,,,,
"sort_stddev",4,0,0,us,,,,,
"sort_cv",4,1e+07,1e+07,us,,,,,
"fit_BigO",,2.5,2.5,N,,,,,
"huge",,,,,,,,true,"no room"
)");
  EXPECT_THAT(run.out, AllOf(fails("copy/8"), fails("sort"),
                             HasSubstr("huge: failed on both sides: no room"),
                             HasSubstr("2 compared, 1 not")));
}

TEST(CompareCommand, ReadsNvbench) {
  const auto summary = [](const std::string& tag, const std::string& value) {
    return R"({"tag": "nv/cold/)" + tag +
           R"(", "data": [{"name": "value", "type": "float64", "value": ")" + value + R"("}]})";
  };
  const Finished run = doubled(
      R"({"benchmarks": [{"name": "scan", "states": [{"name": "Device=0 T=I32", "is_skipped": false, "summaries": [)" +
      summary("sample_size", "90") + "," + summary("time/gpu/mean", "{0}e-6") + "," +
      summary("time/gpu/stdev/relative", "0.01") +
      R"(]}, {"name": "Device=0 T=I8", "is_skipped": true, "skip_reason": "too small", "summaries": null}]}]})");
  EXPECT_THAT(run.out, AllOf(fails("scan Device=0 T=I32"), HasSubstr("too small")));
}

TEST(CompareCommand, ReadsKtt) {
  EXPECT_THAT(doubled(R"({"Metadata": {"TimeUnit": "Microseconds"}, "Results": [
    {"Status": "Ok", "TotalDuration": {0}, "Configuration": [{"Name": "W", "Value": 64, "ValueType": "UnsignedInt"}]},
    {"Status": "ValidationFailed", "TotalDuration": 1, "Configuration": [{"Name": "W", "Value": 32, "ValueType": "UnsignedInt"}]}]})")
                  .out,
              AllOf(fails("W=64"), HasSubstr("ValidationFailed")));
}

TEST(CompareCommand, ReadsWhatASearchWrites) {
  write_file("s.toml",
             "parameters = {t = [64, 128], mode = ['a', 'b']}\nlaunch = {block = 't', grid = 1}");
  for (const char* format : {"csv", "json", "t4"}) {
    const auto search = [&](const char* time, const char* file) {
      return fmt::format(
          "tune search s.toml --device t4 --run 'sh -c \"test {{mode}} = a && echo {}\"' --format "
          "{} > {};",
          time, format, file);
    };
    const Finished run =
        shell(search("0.1", "old") + search("0.2", "new") + "tune compare old new");
    EXPECT_THAT(run.out, AllOf(fails("t=64 mode=a"), HasSubstr("2 compared, 2 not"))) << run.err;
  }
}

TEST(CompareCommand, ResultsAndRowNumbersAreNoPartOfTheKey) {
  for (const char* text : {
           "name,time_us,gflops\nk,{0},{0}.5\nj,7,3.25\n",
           "name,time_us,GB/s,score\nk,{0},9{0},1.{0}5\nk,{0}.001,8{0},2.{0}5\nj,7,5,0.{0}5\n",
           ",name,time_us\n0,k,{0}\n1,k,{0}\n2,j,7\n",
           "Unnamed: 0,name,Time (\u00B5s),host,comment\n{0},k,{0},node{0},\n1,j,7,node{0},\n",
       }) {
    EXPECT_THAT(doubled(text).out, testing::ContainsRegex("FAIL +(name=)?k[^:]*: 0.1 ms -> 0.2 ms"))
        << text;
  }
  EXPECT_THAT(doubled("alpha,tile,time_us\n0.5,\"32,2\",{0}\n1.5,\"32,2\",7.000\n").out,
              fails("alpha=0.5"));
}

TEST(CompareCommand, WhatWasNotComparedDoesNotPass) {
  write_file("a.csv", "name,time_ms\na,1\nb,1\n");
  write_file("fewer.csv", "name,time_ms\na,1\n");
  write_file("other.csv", "name,time_ms\nc,1\n");
  write_file("cut.json",
             R"({"benchmarks": [{"name": "a", "real_time": 1, "time_unit": "ms"}, {"na)");
  EXPECT_THAT(shell("tune compare a.csv fewer.csv").out, HasSubstr("b: only in the old file"));
  EXPECT_EQ(shell("tune compare a.csv fewer.csv --strict").status, 1);
  EXPECT_EQ(shell("tune compare a.csv other.csv").status, 1);
  EXPECT_EQ(shell("tune compare a.csv cut.json").status, 2);
}

TEST(CompareCommand, AFailureMayBeInAColumnOfErrorsOrOfCorrectness) {
  for (const auto& [header, good, bad] : {std::array{"error", "1e-6", "launch failed"},
                                          {"correct", "True", "False"},
                                          {"passed", "1", "0"}}) {
    write_file("old", fmt::format("name,time_ms,{0}\na,1,{1}\nb,2,{1}\n", header, good));
    write_file("new", fmt::format("name,time_ms,{}\na,0.01,{}\nb,2,{}\n", header, bad, good));
    EXPECT_THAT(shell("tune compare old new").out,
                HasSubstr("FAIL         a: ran before, and fails now"));
  }
}

TEST(CompareCommand, ATimeInFullWidthDigitsIsRefused) {
  write_file("wide.csv", "name,time_ms\na,1\nb,\uFF12\n");
  EXPECT_THAT(shell("tune compare wide.csv wide.csv").err, HasSubstr("wide.csv:3: time_ms"));
}

}  // namespace
}  // namespace tune::test
