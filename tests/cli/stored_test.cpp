#include <tests/support/support.hpp>

// What users stored with a released version has to open, whole.
namespace tune::test {
namespace {

void copy_in(const std::string& folder) {
  ASSERT_EQ(shell("cp -r --no-preserve=mode " + folder + "/* . && chmod +x bench").status, 0);
}

void expect_lock_works(const std::string& reason) {
  const Finished check = shell("tune check");
  EXPECT_EQ(check.status, 0) << check.out;
  EXPECT_EQ(shell("tune lock && tune check").status, 0);
  EXPECT_THAT(contents_of(scratch_folder() / "tune.lock"), HasSubstr(reason));
}

void expect_search_resumes(const std::string& arguments) {
  const Json stored(contents_of(scratch_folder() / "search.json"));
  const auto trials_of = [](const Json& report) {
    std::string text;
    for (const Field& trial : report["trials"].items())
      text += to_string(trial.at("config").named_values()) + " " +
              to_string(trial.find("time_ms").value_or(trial.at("status")).value()) + "\n";
    return text;
  };
  for (int time = 0; time < 2; ++time) {
    const Finished run =
        shell("tune search " + arguments + " --store store.sqlite --resume --format json");
    EXPECT_THAT(run.err, Not(HasSubstr("is new")));
    const Json resumed(run.out);
    EXPECT_EQ(resumed["study"].number(), stored["study"].number());
    EXPECT_EQ(trials_of(resumed), trials_of(stored));
  }
}

TEST(Stored, Format1Opens) {
  copy_in(source_path("tests/stored/format1"));
  const std::string search =
      "scale.toml --device small.toml --budget 6 --run './bench {threads} {items}'";
  const Finished changed = shell(
      "python3 -c \"import sqlite3; "
      "sqlite3.connect('store.sqlite').executescript(open('store.sql').read())\"; "
      "sed 's/block = \"threads\"/block = \"2 * threads\"/' scale.toml > other.toml; cp "
      "store.sqlite other.sqlite; tune search other" +
      search.substr(5) + " --store other.sqlite --resume");
  EXPECT_THAT(changed.err, HasSubstr("is new"));
  expect_search_resumes(search);
  EXPECT_EQ(shell("sed -i 's/Used 48/Used 49/' build.log; tune check").status, 1);
  EXPECT_EQ(shell("sed -i 's/Used 49/Used 48/' build.log").status, 0);
  expect_lock_works("It is faster with them.");
}

TEST(Stored, TheReleasedSamplesOpen) {
  if (data_path("released/0.1.0").empty())
    GTEST_SKIP() << "TUNE_DATA does not have the released samples";
  copy_in(data_path("released/0.1.0"));
  expect_lock_works("The wider tile is faster all the same.");
  EXPECT_EQ(shell("tune rank blur.toml --device small-h100.toml").status, 0);
  expect_search_resumes(
      "blur.toml --device h100-sxm --budget 12 --seed 1 --run './bench {bx} {by} {tile}'");
}

}  // namespace
}  // namespace tune::test
