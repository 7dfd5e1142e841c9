#pragma once

#include <libtune/base/run.hpp>

#include <string>

/// The terminal's width, and all that goes to standard error.
namespace tune::cli {

/// One line, after the command's name.
void notice(const std::string& text);

/// A line that the next one overwrites. Nothing is shown unless standard error is a terminal.
void show_status(const std::string& text);
void clear_status();

/// Shows a status line once a run has taken a noticeable time, and a notice if it will be long.
bool show_progress(const Progress& progress);

/// $COLUMNS, or else the width of the terminal that standard output is. Zero if it is none.
std::size_t terminal_width();

}  // namespace tune::cli
