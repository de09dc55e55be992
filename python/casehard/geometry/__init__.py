"""Parts and their meshes. Lengths are in mm."""
