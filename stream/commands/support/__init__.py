"""What the commands are made of: their shared flags, their reading of files, and their displays."""
