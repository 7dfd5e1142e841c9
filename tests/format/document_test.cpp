#include <libtune/format/document.hpp>
#include <libtune/os/file.hpp>
#include <tests/support/support.hpp>

namespace tune::test {

TEST(Document, TomlKeepsTheOrderWritten) {
  const Document document = parse_toml("z = 1\nb = 2\na = 3\n", "f");
  EXPECT_EQ(document.items[0].key + document.items[1].key + document.items[2].key, "zba");
  EXPECT_EQ(document.items[2].line, 3);
}

TEST(Document, JsonValuesKnowTheirLines) {
  const Json json("{\n\"a\": 1\n,\n\"b\": [\n\"x\"]}");
  EXPECT_EQ(json["a"].position().line, 2);
  EXPECT_EQ(error_of([&] { (void)json["b"].items()[0].number(); }),
            "output:5: b[0]: expected a number, not 'x'");
}

TEST(Document, SyntaxErrorsNameTheLine) {
  EXPECT_THAT(error_of([] { parse_toml("a = 1\nb = [", "f"); }), HasSubstr("f:2: invalid TOML"));
  EXPECT_THAT(error_of([] { parse_json("{\n\n\"a\" 1}", "f"); }), HasSubstr("f:3: invalid JSON"));
  EXPECT_THAT(error_of([] { parse_toml(std::string("a\0=\0", 4), "f"); }), HasSubstr("UTF-8"));
}

TEST(Document, RefusesDeepNesting) {
  std::string keys;
  for (int i = 0; i < 200'000; ++i) keys += "\"a,\".";
  EXPECT_THAT(error_of([&] { parse_toml(keys + "a = 1", "f"); }), HasSubstr("nesting"));
  EXPECT_THAT(error_of([] { parse_toml("a = " + std::string(100'000, '['), "f"); }),
              HasSubstr("depth"));
  EXPECT_THAT(error_of([] { parse_json(std::string(100'000, '['), "f"); }), HasSubstr("nesting"));
  EXPECT_EQ(parse_toml("a = '" + std::string(999, '.') + "' # " + std::string(999, '.'), "f")
                .items.size(),
            1);
}

TEST(File, RefusesAnEndlessOne) {
  EXPECT_THAT(error_of([] { read_file("/dev/zero", 1 << 20); }), HasSubstr("limit of 1 MiB"));
  EXPECT_THAT(error_of([] { read_file("/", 1 << 20); }), HasSubstr("directory"));
}

}  // namespace tune::test
