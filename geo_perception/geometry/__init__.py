"""Camera models, rigs and the equirectangular grid."""

from geo_perception.geometry.erp import ErpGrid

__all__ = ["ErpGrid"]
