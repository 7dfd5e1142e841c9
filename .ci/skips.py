"""Fails if a JUnit report has a test that was skipped for anything but a GPU or outside data."""

import re
import sys
from xml.etree import ElementTree

ALLOWED = re.compile("no GPU|TUNE_DATA")

faults = [
    f"{test.get('name')} was skipped: {' '.join(''.join(test.itertext()).split())[-300:]}"
    for test in ElementTree.parse(sys.argv[1]).iter("testcase")
    if test.find("skipped") is not None and not ALLOWED.search("".join(test.itertext()))
]
sys.exit("\n".join(faults) or None)
