"""From a survey's rows to galaxies: grouping, setting aside, hosts, and other beams."""
