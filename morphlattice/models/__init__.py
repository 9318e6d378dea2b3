"""Building, storing and querying a model."""
