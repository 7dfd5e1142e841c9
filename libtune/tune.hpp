#pragma once

// All that the main job needs.
#include <libtune/device/catalogue.hpp>
#include <libtune/occupancy/launch.hpp>
#include <libtune/rank/cover.hpp>
#include <libtune/rank/explain.hpp>
#include <libtune/rank/rank.hpp>
#include <libtune/search/search.hpp>
#include <libtune/space/space.hpp>
#include <libtune/spec/read_kernel.hpp>
