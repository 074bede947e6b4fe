"""The version, which the package and its build both read from here."""

__version__ = "0.2.0"
