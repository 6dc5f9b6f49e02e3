"""Compiled passes over a block of rows. Each NAME.pyx is the border to NAME.hpp."""
