import sys

from sitebee.cli import program

sys.exit(program())
