"""One file for each way to label an image. `classify/registry.py` lists them."""
