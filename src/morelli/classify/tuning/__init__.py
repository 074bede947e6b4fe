"""Tuning on the labels: LoRA for a VLM, and an ensemble of image encoders."""
