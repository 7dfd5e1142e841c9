#pragma once

// The whole public interface; docs/cpp.md describes it.
#include <libtune/base/version.hpp>
#include <libtune/cuda/compiler.hpp>
#include <libtune/device/catalogue.hpp>
#include <libtune/occupancy/batch.hpp>
#include <libtune/occupancy/launch.hpp>
#include <libtune/rank/cover.hpp>
#include <libtune/rank/explain.hpp>
#include <libtune/rank/rank.hpp>
#include <libtune/search/search.hpp>
#include <libtune/space/space.hpp>
#include <libtune/spec/read_kernel.hpp>
