"""Runs pytest inside Hotbay: hotbay run run_pytest.py [PYTEST ARGUMENTS]."""

import sys

sys.dont_write_bytecode = True

import pytest

sys.exit(pytest.main(sys.argv[1:]))
