"""`Classifier`, and what is done with one: runs over files and tables, exports, tuning, review."""
