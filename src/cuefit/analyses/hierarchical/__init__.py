"""One model of all the participants as a population: `hierarchical`."""
