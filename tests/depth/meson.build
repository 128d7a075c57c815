# Tests of depth that lines up, and of `seamline depth`.
