"""COMPOSER (Shashikumar et al., npj Digital Medicine 2021)."""
