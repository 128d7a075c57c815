# `seamline depth`
