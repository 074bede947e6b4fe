"""From a survey's rows to galaxies: grouping, setting aside, finding hosts, and another survey's beam."""
