"""The commands, each a few lines over the Python API. Heavy modules are imported inside them."""
