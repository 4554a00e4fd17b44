"""The definitions from scratch, for `verify`. They share no logic with what they check."""
