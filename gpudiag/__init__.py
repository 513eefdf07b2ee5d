"""Does this GPU compute ML shaders correctly, and if not, why, and what cures it?"""

__version__ = "0.2.0"
