#include <libtune/api/command.hpp>

#include <libtune/api/request.hpp>
#include <libtune/base/text.hpp>
#include <libtune/os/file.hpp>
#include <libtune/spec/read_kernel.hpp>
#include <libtune/spec/starter.hpp>

#include <filesystem>

namespace tune::api {
namespace {

constexpr Option template_option{
    .name = "name", .type = Type::text, .value = "NAME", .place = Place::operand};
constexpr Option new_file_option{
    .name = "file", .type = Type::text, .value = "FILE", .place = Place::operand};

Outcome run_templates(const Request& request, const Reply& reply) {
  if (const auto name = request.text(template_option)) {
    *reply.out << template_text(*name);
    return Outcome::answer;
  }
  for (const std::string& name : template_names()) {
    const Kernel kernel = read_template(name);
    *reply.out << name << "\n  " << to_string(kernel.space.problem) << "\n  " << kernel.quality
               << '\n';
  }
  return Outcome::answer;
}

Outcome run_init(const Request& request, const Reply& reply) {
  const std::optional<std::string> path = request.text(new_file_option);
  if (!path) {
    *reply.out << starter_spec();
    return Outcome::answer;
  }
  if (std::filesystem::exists(*path)) throw Error({*path}, "the file exists, and is left as it is");
  replace_file(*path, starter_spec());
  request.caller.notify("wrote " + quote(*path) + "; rank it with: tune rank " + printable(*path) +
                        " --device h100-sxm");
  return Outcome::answer;
}

}  // namespace

const Command& templates_command() {
  static const Command command{.name = "templates",
                               .usage = "[NAME]",
                               .summary = "List the built-in specs, or show one.",
                               .options = {&template_option},
                               .run = run_templates};
  return command;
}

const Command& init_command() {
  static const Command command{
      .name = "init",
      .usage = "[FILE]",
      .summary = "Write a commented starter spec, to a new file or to standard output.",
      .options = {&new_file_option},
      .run = run_init};
  return command;
}

}  // namespace tune::api
