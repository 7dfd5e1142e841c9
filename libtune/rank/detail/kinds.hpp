#pragma once

#include <libtune/rank/detail/prepared.hpp>

#include <deque>
#include <map>
#include <memory>
#include <mutex>

/// Problems of one kind share their compiled code. A value is either fixed in that, or open within
/// a range: narrow enough that products of a few sizes are still exact in doubles.
namespace tune::ranking {

/// A problem value that is given.
struct KindPart {
  /// Among the kernel's problem values.
  std::size_t place = 0;
  /// The bits of its range, or zero if it is fixed.
  int open_bits = 0;
  Value fixed{};

  auto operator<=>(const KindPart&) const = default;
};
using KindParts = boost::container::small_vector<KindPart, 8>;

struct PreparedKind {
  /// Null if this kind has to be ranked from scratch.
  std::unique_ptr<const Prepared> prepared{};
  std::shared_ptr<const std::vector<Config>> configs{};
  std::string why_not{};
};

/// A problem, and its kind.
struct KnownProblem {
  KindParts parts{};
  Numbers open_values{};
  std::shared_ptr<const PreparedKind> kind{};

  [[nodiscard]] const Prepared* prepared() const { return kind ? kind->prepared.get() : nullptr; }
};

/// The kinds that one kernel has met on one device. It can be used from many threads.
class Kinds {
 public:
  /// All three must outlive it.
  Kinds(const Kernel& kernel, const Device& device, const RankOptions& options);

  /// Prepares its kind, if that is new.
  KnownProblem meet(const NamedValues& overrides) { return look_up(overrides, true); }
  /// Its kind is null if that would take more than looking up.
  KnownProblem recall(const NamedValues& overrides) { return look_up(overrides, false); }

  /// All of the kernel's problem values.
  [[nodiscard]] NamedValues values_of(const KnownProblem& problem) const;
  [[nodiscard]] Kernel kernel_for(const KnownProblem& problem) const;

 private:
  /// The parameters' values. Sizes that lists depend on mostly give one of a few sets of them, and
  /// can then stay open too.
  struct Lists {
    std::size_t number = 0;
    Axes axes;
  };

  KnownProblem look_up(const NamedValues& overrides, bool may_prepare);
  [[nodiscard]] KindParts checked(const NamedValues& overrides) const;
  static bool may_be_open(const KindPart& part);
  std::shared_ptr<const Lists> lists_for(const KindParts& given, bool may_prepare);
  KnownProblem with_kind(KindParts given, const Lists* lists, bool may_prepare);
  [[nodiscard]] PreparedKind prepare(const KnownProblem& problem, const Lists* lists) const;

  const Kernel& kernel_;
  const Device& device_;
  const RankOptions& options_;
  /// By the place of each problem value.
  std::vector<bool> shapes_a_list_;

  std::mutex mutex_;  // guards all below
  /// By the number of their lists, or else zero, and their parts.
  std::map<std::pair<std::size_t, KindParts>, std::shared_ptr<const PreparedKind>> kinds_;
  std::deque<std::shared_ptr<const Lists>> latest_lists_;
  std::map<KindParts, std::weak_ptr<const Lists>> lists_by_values_;
};

}  // namespace tune::ranking
