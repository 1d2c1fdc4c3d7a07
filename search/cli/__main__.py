import sys

from search.cli import program

sys.exit(program())
