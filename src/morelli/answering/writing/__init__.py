"""Carrying out the steps, and wording the answer."""
