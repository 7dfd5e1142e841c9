#include <tests/support/support.hpp>

namespace tune::test {
namespace {

// What `expression` gives in Chromium, once the page has loaded and `action` has run.
std::string in_browser(const std::string& page, const std::string& action,
                       const std::string& expression) {
  write_file("page.html", page + "<script>const all = s => [...document.querySelectorAll(s)];" +
                              action + "; document.body.textContent = 'RE' + 'SULT ' + (" +
                              expression + ")</script>");
  return shell(
             "chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
             "--disable-component-update "
             "--host-resolver-rules='MAP * ~NOTFOUND' --dump-dom file://$PWD/page.html | grep -o "
             "'RESULT [^<]*'")
      .out;
}

}  // namespace

TEST(Page, ARankingOpensSortsAndKeepsNamesAsText) {
  if (!has_program("chromium")) GTEST_SKIP() << "chromium is not installed";
  write_file("s.toml", R"-(
    name = "</title><img src=x onerror='window.ran=1'>"
    parameters = {x = [96, 1024, 128], mode = ["<script>window.ran=1</script>", "b"]}
    launch = {block = "x", grid = "cdiv(10**6, x)"})-");
  const std::string page = shell("tune rank s.toml --device t4 --no-spread --format html").out;
  EXPECT_THAT(page, Not(HasSubstr("http")));
  EXPECT_EQ(
      in_browser(
          page, "all('th')[1].click(); all('th')[1].click()",
          "[all('tbody')[0].innerText.match(/^\\d+\\t\\d+/gm).map(r => r.split('\\t')[1]), "
          "all('svg').length, "
          "window.ran, all('img').length, all('h1')[0].textContent.includes('<img')].join(' ')"),
      "RESULT 1024,128,96 4  0 true\n");
}

TEST(Page, AnOccupancyReportDrawsItsPlots) {
  if (!has_program("chromium")) GTEST_SKIP() << "chromium is not installed";
  const std::string page = shell(
                               "tune occupancy --device h100-sxm --block 256 --registers 72 "
                               "--shared 20000 --grid 900 --format html")
                               .out;
  EXPECT_EQ(
      in_browser(
          page, "",
          "all('path.line').map(line => line.getBBox().width > 400 && line.getBBox().height > 40)"),
      "RESULT true,true,true,true\n");
}

}  // namespace tune::test
