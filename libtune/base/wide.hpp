#pragma once

#include <libtune/base/count.hpp>

#include <boost/multiprecision/cpp_int.hpp>

namespace tune {

/// The arithmetic behind Count, for loops in which converting at every step would cost too much.
using Wide = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                           boost::multiprecision::et_off>;

Wide to_wide(const Count& count);
Count to_count(const Wide& wide);
inline Count to_count(std::uint64_t narrow) { return narrow; }

}  // namespace tune
