# Tests of `seamline serve`.
