"""FITS, sky coordinates and mosaics. It takes arrays and headers, and knows no collection."""
