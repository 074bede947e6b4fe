"""Labelling images from labelled examples. `classifier.py` is the way in."""
