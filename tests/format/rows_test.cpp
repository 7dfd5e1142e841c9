#include <libtune/spec/rows.hpp>
#include <tests/support/support.hpp>

namespace tune::test {
namespace {

Rows rows_in(const std::string& text) {
  return read_rows(write_file("rows.csv", text),
                   {{"block_x", {32}}, {"scale", {1.0}}, {"mode", {"fast", "-O3"}}});
}

}  // namespace

TEST(Rows, FilesAsPeopleSaveThemReadLikeACleanOne) {
  const Rows clean = rows_in("block_x,scale,mode\n1024,0.5,fast\n64,2.0,-O3\n");
  EXPECT_THAT(clean.columns[0], ElementsAre(Value(1024), Value(64)));
  for (const char* text : {
           "\xEF\xBB\xBF"
           "block_x,scale,mode\r\n1024,0.5,fast\r\n64,2.0,-O3",
           "block_x,scale,mode\r1024,0.5,fast\r64,2.0,-O3",
           "sep=;\nBlock X;SCALE;Mode\n1.024;0,5;FAST\n64;2,0;'-O3\n",
           "My run, of "
           "today\n\nblock_x\tscale\tmode\tnote\n\t\t\n1024\t0.5\tfast\t\"a\tb\"\n\n64.0\t2.0\t-"
           "O3\n",
           " mode , block_x , scale ,\n fast , \"1,024\" , .5 ,\n,,,\n mode , block_x , scale "
           ",\n-O3,64,2e0\n",
       }) {
    EXPECT_EQ(rows_in(text), clean) << text;
  }
}

TEST(Rows, WhatIsUnclearIsAnErrorWithItsLine) {
  const auto fault = [](const char* text) { return error_of([&] { rows_in(text); }); };
  EXPECT_THAT(fault("block_x;scale\n\n1.024;1\n"),
              HasSubstr("rows.csv:3: block_x: '1.024' may be 1.024 or 1024"));
  EXPECT_THAT(fault("block_x,scale\r\n32,1\r\n32,0,5\r\n"),
              HasSubstr("rows.csv:3: the row has 3 cells"));
  EXPECT_THAT(fault("block_x,scale\n32\n"), HasSubstr("rows.csv:2: scale: the cell is empty"));
  EXPECT_THAT(fault("block_x\nwide\n"), HasSubstr("expected a number, not 'wide'"));
  EXPECT_THAT(fault("block_x\n1.5\n"), HasSubstr("expected a whole number"));
  EXPECT_THAT(fault("blockx,scale\n1,1\n"),
              HasSubstr("no column 'block_x', but there is 'blockx'"));
  EXPECT_THAT(fault("scale,Scale,scale\n1,1,1\n"), HasSubstr("two columns"));
  EXPECT_THAT(fault("a,b\n1,2\n"), HasSubstr("no header names any of"));
  EXPECT_THAT(fault("block_x\n"), HasSubstr("no rows"));
}

}  // namespace tune::test
