"""The rules by which names, numbers and labels are read, whatever the format."""
