"""The viewer: a page on which a clip and its maps are explored. Its script's modules lie in `script/`."""
