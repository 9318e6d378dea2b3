"""Text and tags as symbols and features."""
