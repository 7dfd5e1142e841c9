#include <libtune/io/lock_file.hpp>

#include <libtune/core/document.hpp>
#include <libtune/core/text_file.hpp>
#include <libtune/core/limits.hpp>
#include <libtune/core/text.hpp>
#include <libtune/core/toml_text.hpp>

#include <algorithm>

namespace tune {
namespace {

constexpr int lock_version = 1;

// Each lists a table's keys once, for both directions.
void for_each_key(auto& t, auto visit)
  requires requires { t.files; }
{
  visit("files", t.files), visit("devices", t.devices), visit("set", t.settings),
      visit("top", t.top);
  visit("compile", t.compile), visit("block", t.threads), visit("shared", t.dynamic_shared_bytes);
}
void for_each_key(auto& t, auto visit)
  requires requires { t.blocks_per_sm; }
{
  visit("kernel", t.kernel), visit("device", t.device), visit("config", t.config),
      visit("threads", t.threads);
  visit("registers", t.registers), visit("shared_bytes", t.shared_bytes),
      visit("blocks_per_sm", t.blocks_per_sm);
  visit("waves", t.waves), visit("spill_bytes", t.spill_bytes), visit("stack_bytes", t.stack_bytes);
  visit("wgmma_serialised", t.wgmma_serialised);
}
void for_each_key(auto& t, auto visit)
  requires requires { t.reason; }
{
  visit("kernel", t.kernel), visit("device", t.device), visit("rule", t.rule),
      visit("reason", t.reason);
}

template <class Table>
std::string table_text(const char* heading, const Table& table) {
  std::string text = std::string("\n") + heading + "\n";
  for_each_key(table, [&]<class Member>(const char* key, const Member& member) {
    if (std::same_as<Member, int> || member != Member{})
      text += std::string(key) + " = " + toml_text(member) + "\n";
  });
  return text;
}

template <class Member>
void read_member(const Field& field, Member& member) {
  if constexpr (std::same_as<Member, std::string>) {
    member = field.text();
  } else if constexpr (std::same_as<Member, bool>) {
    member = field.boolean();
  } else if constexpr (std::integral<Member>) {
    member = static_cast<Member>(field.integer(0, std::numeric_limits<Member>::max()));
  } else if constexpr (std::same_as<Member, NamedValues>) {
    for (const Field& entry : field.entries()) member.push_back({entry.key(), entry.value()});
  } else if constexpr (requires { member.has_value(); }) {
    read_member(field, member.emplace());
  } else {
    for (const Field& item : field.items()) read_member(item, member.emplace_back());
  }
}

template <class Table>
Table read_table(const Field& field, std::initializer_list<const char*> required) {
  Table table;
  std::vector<std::string> keys;
  for_each_key(table, [&](const char* key, auto& member) {
    keys.emplace_back(key);
    if (const auto value = field.find(key)) read_member(*value, member);
  });
  field.allow_only(keys);
  for (const char* key : required) (void)field.at(key);
  return table;
}

}  // namespace

std::string to_toml(Lock lock) {
  std::ranges::sort(lock.entries, {}, &LockEntry::subject);
  std::string text =
      "# Written by `tune lock`, and read by `tune check`. Only [[waiver]] tables are for "
      "editing.\nversion = " +
      std::to_string(lock_version) + "\n";
  text += table_text("[inputs]", lock.inputs);
  for (const LockEntry& entry : lock.entries) text += table_text("[[entry]]", entry);
  for (const Waiver& waiver : lock.waivers) text += table_text("[[waiver]]", waiver);
  return text;
}

Lock read_lock(const std::string& path) {
  const Document document = parse_toml(read_text_file(path, limits::spec_file_bytes), path);
  const Field root(document, path);
  if (root.at("version").integer(1, INT32_MAX) > lock_version)
    root.at("version").fail("the lock is from a newer libtune");
  root.allow_only({"version", "inputs", "entry", "waiver"});
  Lock lock{read_table<LockInputs>(root.at("inputs"), {})};
  for (const Field& entry : root.each_of("entry"))
    lock.entries.push_back(
        read_table<LockEntry>(entry, {"kernel", "device", "threads", "blocks_per_sm"}));
  for (const Field& field : root.each_of("waiver")) {
    const Waiver& waiver =
        lock.waivers.emplace_back(read_table<Waiver>(field, {"kernel", "reason"}));
    if (trim(waiver.reason).empty()) field.fail("a waiver needs a reason");
    if (!waiver.rule.empty() && std::ranges::count(lock_rules, waiver.rule) == 0)
      field.at("rule").fail("unknown rule" + suggestion(waiver.rule, lock_rules));
  }
  return lock;
}

}  // namespace tune
