"""Maps between tensor coordinates and (texel, lane). Upload, judging and the lane inspector share them."""

from gpudiag.layouts.acl import Strided
from gpudiag.layouts.base import Dense, Element, Grid, Layout
from gpudiag.layouts.ncnn import Pack4
from gpudiag.layouts.tfjs import Packed2x2

AnyLayout = Dense | Packed2x2 | Pack4 | Strided

__all__ = ["AnyLayout", "Dense", "Element", "Grid", "Layout", "Pack4", "Packed2x2", "Strided"]
