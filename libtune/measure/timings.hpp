#pragma once

#include <libtune/measure/measurements.hpp>

#include <functional>

namespace tune {

/// The measurements of one file, under the names of its entries. They are packed, in order of name,
/// so that each name needs only what sets it apart from the one before.
class Timings {
 public:
  using Add = std::function<void(std::string name, const Measurement&)>;
  /// `add_all` adds them in any order. Those of one name are repeats, and their values are not
  /// kept.
  explicit Timings(const std::function<void(const Add&)>& add_all);

  [[nodiscard]] std::size_t measurement_count() const { return size_; }

  /// Goes through the entries in order of name. The timings must outlive it.
  class Cursor {
   public:
    explicit Cursor(const Timings& timings);

    [[nodiscard]] bool has_ended() const { return has_ended_; }
    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const Timing& timing() const { return timing_; }
    void advance();

   private:
    void read_ahead();

    PackedValues::Reader reader_;
    std::size_t unread_;
    bool has_ended_ = false;
    std::string name_;
    Timing timing_;
    bool has_next_ = false;
    std::string next_name_;
    Measurement next_;
  };

 private:
  PackedValues packed_;
  std::size_t size_ = 0;
};

}  // namespace tune
