# Tests of rigs that look at the ground.
