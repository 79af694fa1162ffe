"""The OmniAVS network (Zhu et al.), with its frozen encoders. docs/omniavs.md lists what the paper leaves open."""
