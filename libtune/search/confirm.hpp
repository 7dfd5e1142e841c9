#pragma once

#include <libtune/search/trial.hpp>

/// The least of many noisy times is too low, and a launch that fails is the fastest of all. These
/// decide what is believed, and what is to be measured again before a winner is named.
namespace tune {

/// Sets the doubt of every trial.
void review_times(SearchReport& report);

/// Null once the leaders have been measured often enough. The report must have been reviewed.
const Trial* next_to_confirm(const SearchReport& report);

/// The winner once there is nothing more to confirm; null until then.
const Trial* confirmed_best(const SearchReport& report);

/// Whether most times are below what the hardware allows. It is then the spec that is in doubt.
bool contradicts_the_spec(const SearchReport& report);

}  // namespace tune
