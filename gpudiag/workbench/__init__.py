"""What the editor and the lane inspector know and do, with no Qt."""
