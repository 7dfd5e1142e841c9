"""Runs one compile, in a process of its own."""

import sys

from libtune import _core

sys.stdout.buffer.write(_core.run_compile_worker(sys.argv[1]))
