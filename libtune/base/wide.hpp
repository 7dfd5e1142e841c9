#pragma once

#include <libtune/base/count.hpp>

// g++ 16 takes a copy inside cpp_int for an overflow.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif
#include <boost/multiprecision/cpp_int.hpp>
#pragma GCC diagnostic pop

namespace tune {

/// The arithmetic behind Count, for loops in which converting at every step would cost too much.
using Wide = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                           boost::multiprecision::et_off>;

Wide to_wide(const Count& count);
Count to_count(const Wide& wide);
inline Count to_count(std::uint64_t narrow) { return narrow; }

}  // namespace tune
