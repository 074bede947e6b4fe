"""Changing what a collection holds, and writing it out."""
