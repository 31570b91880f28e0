"""Limits far above real use, which keep a runaway file from taking the machine's time or memory."""

MAX_FILE_BYTES = 100_000  # also of its text with each alias written out
MAX_NESTING = 30  # levels of mappings and lists
MAX_VALUES = 20_000  # values in a file, counting each alias in full

# These hold for an expression as written, and again once its features and kinds are written out.
MAX_EXPRESSION_LENGTH = 50_000  # characters
MAX_EXPRESSION_DEPTH = 100
MAX_EXPRESSION_PARTS = 20_000  # names, numbers and operations, counting each round of a generator

MAX_ELEMENTS = 1_000_000  # numbers in a list that an expression builds
MAX_AXES = 8
MAX_GUARDED = 20_000  # combinations of the listed values of an avoidance
