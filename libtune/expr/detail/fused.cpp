#include <libtune/expr/detail/fused.hpp>

#ifdef __x86_64__
#include <xbyak/xbyak.h>
#endif

#include <algorithm>
#include <bit>
#include <deque>

namespace tune::expr {

#ifdef __x86_64__

// Registers act as a cache of the routine's slots. A value goes to its temporary's column only when
// it has to make room, or is read after the loop.
class Fuser : private Xbyak::CodeGenerator {
 public:
  Fuser(const Routine& routine, bool is_wide)
      : CodeGenerator(bytes_for_each * (routine.instructions_.size() + 1),
                      Xbyak::DontSetProtectRWE),
        routine_(routine),
        is_wide_(is_wide),
        held_((is_wide ? 32 : 16) / side_by_side - 1) {}

  // Empty if the code may not be run.
  std::vector<FusedCode::Stretch> stretches() {
    std::vector<FusedCode::Stretch> found;
    const auto is_fusable = [&](std::size_t i) {
      return routine_.instructions_[i].form != Form::opaque;
    };
    for (std::size_t begin = 0, end = 0; begin < routine_.instructions_.size(); begin = end) {
      for (end = begin + 1;
           end < routine_.instructions_.size() && is_fusable(end) == is_fusable(begin); ++end) {
      }
      end = std::min(end, begin + longest_loop);
      found.push_back({begin, end, is_fusable(begin) ? loop_for(begin, end) : nullptr});
    }
    for (auto& [label, value] : literals_) {
      align(64);
      L(label);
      for (std::size_t lane = 0; lane < vector_rows; ++lane) dq(value);
    }
    return setProtectModeRE(false) ? found : std::vector<FusedCode::Stretch>();
  }

 private:
  using Form = Routine::Form;
  using Instruction = Routine::Instruction;
  using Vector = Xbyak::Xmm;
  // One of the registers' groups, which has a vector for each of those side by side.
  using Group = std::size_t;

  static constexpr std::size_t bytes_for_each = 1024;
  // Two vectors at a time, and short stages, hide the latency of divisions and roots.
  static constexpr std::size_t side_by_side = 2;
  static constexpr std::size_t longest_stage = 40;
  static constexpr std::size_t longest_chain_cycles = 65;
  // Its code then fits the processor's cache of decoded instructions.
  static constexpr std::size_t longest_loop = 176;
  static constexpr std::uint32_t no_slot = UINT32_MAX;
  static constexpr std::size_t never = SIZE_MAX;
  enum Comparison : std::uint8_t {
    equal = 0,
    unordered = 3,
    not_equal = 4,
    less = 17,
    less_equal = 18
  };
  // With the bit that keeps an inexact result from being flagged.
  enum Rounding : std::uint8_t { down = 9, up = 10, toward_zero = 11 };

  struct Held {
    std::uint32_t slot = no_slot;
    bool is_unsaved = false;
    bool is_in_use = false;
  };

  [[nodiscard]] std::size_t vector_bytes() const { return is_wide_ ? 64 : 32; }

  [[nodiscard]] Vector vector(Group group, std::size_t side) const {
    return Vector(is_wide_ ? Xbyak::Operand::ZMM : Xbyak::Operand::YMM,
                  static_cast<int>(group * side_by_side + side));
  }

  Xbyak::Address literal(std::uint64_t bits) {
    auto found =
        std::ranges::find(literals_, bits, &std::pair<Xbyak::Label, std::uint64_t>::second);
    if (found != literals_.end()) return ptr[rip + found->first];
    literals_.emplace_back().second = bits;
    return ptr[rip + literals_.back().first];
  }
  Xbyak::Address number(double value) { return literal(std::bit_cast<std::uint64_t>(value)); }

  [[nodiscard]] const Routine::Constant* constant_in(std::uint32_t slot) const {
    const auto found = std::ranges::find(routine_.constants_, slot, &Routine::Constant::slot);
    return found != routine_.constants_.end() ? &*found : nullptr;
  }

  // rdi has the slots, rsi the temporaries and rcx the offset of the row, in bytes. For an input it
  // sets rax, so the address is good until the next.
  Xbyak::Address address_of(std::uint32_t slot, std::size_t side) {
    if (const Routine::Constant* constant = constant_in(slot))
      return number(routine_.constant_rows_[constant->first_row]);
    const auto& temporaries = routine_.temporaries_;
    if (const auto found = std::ranges::find(temporaries, slot); found != temporaries.end()) {
      const auto column = static_cast<std::size_t>(found - temporaries.begin());
      return ptr[rsi + rcx + column * column_stride * sizeof(double) + side * vector_bytes()];
    }
    if (side == 0) {
      mov(rax, ptr[rdi + slot * sizeof(expr::Operand) + offsetof(expr::Operand, mask)]);
      and_(rax, rcx);
      add(rax, ptr[rdi + slot * sizeof(expr::Operand)]);
    }
    return ptr[rax + side * vector_bytes()];
  }

  // The first instruction from that one on that reads the slot's present value.
  [[nodiscard]] std::size_t next_read(std::uint32_t slot, std::size_t from) const {
    for (std::size_t i = from; i < routine_.instructions_.size(); ++i) {
      const Instruction& each = routine_.instructions_[i];
      const bool reads = each.kernel != nullptr
                             ? std::ranges::count(each.operands, slot) > 0
                             : std::ranges::count(routine_.calls_[each.call].operands, slot) > 0;
      if (reads) return i;
      if (routine_.temporaries_[each.result] == slot) return never;
    }
    return std::ranges::count(routine_.outputs_, slot) > 0 ? routine_.instructions_.size() : never;
  }

  void save(Group group, std::size_t from) {
    const Held held = std::exchange(held_[group], {});
    if (!held.is_unsaved || next_read(held.slot, from) == never) return;
    for (std::size_t side = 0; side < side_by_side; ++side)
      vmovupd(address_of(held.slot, side), vector(group, side));
  }

  // That whose value is needed last.
  Group free_group() {
    const auto distance = [&](const Held& held) {
      return held.is_in_use         ? 0
             : held.slot == no_slot ? never
                                    : std::max(next_read(held.slot, now_), std::size_t{1});
    };
    const auto group =
        static_cast<Group>(std::ranges::max_element(held_, {}, distance) - held_.begin());
    save(group, now_);
    held_[group].is_in_use = true;
    return group;
  }

  [[nodiscard]] std::optional<Group> group_with(std::uint32_t slot) const {
    const auto found = std::ranges::find(held_, slot, &Held::slot);
    return found != held_.end() ? std::optional<Group>(found - held_.begin()) : std::nullopt;
  }

  Group loaded(std::uint32_t slot) {
    std::optional<Group> group = group_with(slot);
    if (!group) {
      held_[*(group = free_group())].slot = slot;
      for (std::size_t side = 0; side < side_by_side; ++side)
        vmovupd(vector(*group, side), address_of(slot, side));
    }
    held_[*group].is_in_use = true;
    return *group;
  }

  void round(const Vector& out, const Vector& in, Rounding rounding) {
    is_wide_ ? vrndscalepd(out, in, rounding) : vroundpd(out, in, rounding);
  }

  // out = (a compares so with b) ? yes : no
  void choose(const Vector& out, const Vector& a, const Xbyak::Operand& b, Comparison comparison,
              const Xbyak::Operand& yes, const Vector& no, const Vector& spare) {
    is_wide_ ? vcmppd(k1, a, b, comparison) : vcmppd(spare, a, b, comparison);
    is_wide_ ? vblendmpd(out | k1, no, yes) : vblendvpd(out, no, yes, spare);
  }

  void truth(const Vector& out, const Vector& a, const Xbyak::Operand& b, Comparison comparison) {
    is_wide_ ? vcmppd(k1, a, b, comparison) : vcmppd(out, a, b, comparison);
    is_wide_ ? vmovupd(out | k1 | T_z, number(1)) : vandpd(out, out, number(1));
  }

  // As compute() in simd.cpp, for all but a select. `out` may be `a`.
  void compute(Op op, const Vector& out, const Vector& a, const Xbyak::Operand& b,
               const Vector& spare) {
    switch (op) {
      case Op::absolute: return vandpd(out, a, literal(UINT64_MAX >> 1));
      case Op::floor: return round(out, a, down);
      case Op::ceil: return round(out, a, up);
      case Op::to_int: return round(out, a, toward_zero);
      case Op::square_root: return vsqrtpd(out, a);
      case Op::failed: return truth(out, a, a, unordered);
      case Op::add: return vaddpd(out, a, b);
      case Op::subtract: return vsubpd(out, a, b);
      case Op::multiply: return vmulpd(out, a, b);
      case Op::divide: return vdivpd(out, a, b);
      case Op::floor_divide:
      case Op::ceil_divide:
        vdivpd(out, a, b);
        return round(out, out, op == Op::floor_divide ? down : up);
      case Op::modulo:
        vdivpd(spare, a, b);
        round(spare, spare, down);
        vmulpd(spare, spare, b);
        return vsubpd(out, a, spare);
      case Op::less: return truth(out, a, b, less);
      case Op::less_equal: return truth(out, a, b, less_equal);
      case Op::equal: return truth(out, a, b, equal);
      case Op::not_equal: return truth(out, a, b, not_equal);
      case Op::minimum: return vminpd(out, a, b);
      case Op::maximum: return vmaxpd(out, a, b);
      case Op::or_else: return choose(out, a, a, unordered, b, a, spare);
      default: throw std::logic_error("an operation has a kernel and no machine code");
    }
  }

  [[nodiscard]] Vector spare(std::size_t side) const { return vector(held_.size(), side); }

  // The second operand may stay in memory.
  void compute_each(Op op, Group out, Group a, std::uint32_t slot) {
    const std::optional<Group> b = op < Op::add ? a : group_with(slot);
    for (std::size_t side = 0; side < side_by_side; ++side) {
      if (b) {
        compute(op, vector(out, side), vector(a, side), vector(*b, side), spare(side));
      } else {
        compute(op, vector(out, side), vector(a, side), address_of(slot, side), spare(side));
      }
    }
  }

  void emit(const Instruction& instruction) {
    const auto [first, second, third] = instruction.operands;
    for (const std::uint32_t slot : instruction.operands) {
      if (const std::optional<Group> group = group_with(slot)) held_[*group].is_in_use = true;
    }
    const bool chooses = instruction.form == Form::taint || instruction.op == Op::select;
    const Group a = loaded(first);
    const Group b = chooses ? loaded(second) : a;
    const Group c = instruction.op == Op::select ? loaded(third) : a;
    // The first operand's registers take the result, if nothing else is to read them.
    const std::uint32_t result = routine_.temporaries_[instruction.result];
    const bool is_last_read = first == result || next_read(first, now_ + 1) == never;
    const Group out =
        is_last_read && (instruction.form != Form::joined || third != first) ? a : free_group();

    if (instruction.form == Form::joined) {
      compute_each(instruction.inner, out, a, second);
      compute_each(instruction.op, out, out, third);
    } else if (instruction.form == Form::plain && !chooses) {
      compute_each(instruction.op, out, a, second);
    }
    for (std::size_t side = 0; side < side_by_side; ++side) {
      const auto in = [&](Group group) { return vector(group, side); };
      if (instruction.form == Form::finite) {
        vsubpd(spare(side), in(a), in(a));
        vaddpd(in(out), in(a), spare(side));
      } else if (instruction.form == Form::taint) {
        choose(in(out), in(b), in(b), unordered, in(b), in(a), spare(side));
      } else if (chooses) {
        choose(in(out), in(a), number(0), equal, in(c), in(b), spare(side));
      }
    }
    for (Held& held : held_) held = held.slot == result ? Held() : Held{held.slot, held.is_unsaved};
    held_[out] = {result, true};
  }

  // Roughly, for the vectors that are side by side.
  static std::size_t latency_cycles(Op op) {
    if (op == Op::constant) return 0;
    if (op == Op::square_root) return 24;
    return op >= Op::divide && op <= Op::modulo ? 16 : 3;
  }

  // Instructions that wait for each other fill the processor's queues, so a stage ends before a
  // chain of them grows long.
  [[nodiscard]] std::size_t end_of_stage(std::size_t begin, std::size_t end) const {
    std::vector<std::size_t> ready_cycles(routine_.slot_count_);
    end = std::min(end, begin + longest_stage);
    for (std::size_t i = begin; i < end; ++i) {
      const Instruction& each = routine_.instructions_[i];
      std::size_t cycles = 0;
      for (const std::uint32_t slot : each.operands) cycles = std::max(cycles, ready_cycles[slot]);
      cycles += latency_cycles(each.op) + latency_cycles(each.inner);
      if (cycles > longest_chain_cycles && i > begin) return i;
      ready_cycles[routine_.temporaries_[each.result]] = cycles;
    }
    return end;
  }

  // Instructions up to `end`, on the rows that lie `lag_bytes` behind r8, if there are such rows.
  void emit_stage(std::size_t end, std::size_t lag_bytes) {
    Xbyak::Label done;
    lea(rcx, ptr[r8 - lag_bytes]);
    cmp(rcx, rdx);
    jae(done, T_NEAR);
    for (; now_ < end; ++now_) emit(routine_.instructions_[now_]);
    for (Group group = 0; group < held_.size(); ++group) save(group, end);
    L(done);
  }

  // A pipeline: in each turn, a stage takes the rows that the stage before it took in the last. So
  // no stage waits for another, and one's divisions overlap with another's arithmetic.
  FusedCode::Loop loop_for(std::size_t begin, std::size_t end) {
    std::vector<std::size_t> ends{end_of_stage(begin, end)};
    while (ends.back() < end) ends.push_back(end_of_stage(ends.back(), end));
    const std::size_t stages = ends.size();
    const std::size_t turn_bytes = side_by_side * vector_bytes();
    align(64);
    const auto loop = getCurr<FusedCode::Loop>();
    shl(rdx, 3);
    lea(r9, ptr[rdx + (stages - 1) * turn_bytes]);
    xor_(r8d, r8d);
    const Xbyak::Label turn = L();
    now_ = begin;
    for (std::size_t stage = 0; stage < stages; ++stage)
      emit_stage(ends[stage], stage * turn_bytes);
    add(r8, static_cast<std::uint32_t>(turn_bytes));
    cmp(r8, r9);
    jb(turn, T_NEAR);
    vzeroupper();
    ret();
    return loop;
  }

  const Routine& routine_;
  bool is_wide_;
  // The last group of all is spare.
  std::vector<Held> held_;
  std::size_t now_ = 0;
  std::deque<std::pair<Xbyak::Label, std::uint64_t>> literals_;
};

std::unique_ptr<const FusedCode> fuse(const Routine& routine, VectorTarget target) {
  if (target < VectorTarget::avx2) return nullptr;
  const auto fuser = std::make_shared<Fuser>(routine, target == VectorTarget::avx512);
  std::vector<FusedCode::Stretch> stretches = fuser->stretches();
  if (stretches.empty()) return nullptr;
  return std::make_unique<const FusedCode>(FusedCode{std::move(stretches), fuser});
}

#else

std::unique_ptr<const FusedCode> fuse(const Routine& /*routine*/, VectorTarget /*target*/) {
  return nullptr;
}

#endif

}  // namespace tune::expr
