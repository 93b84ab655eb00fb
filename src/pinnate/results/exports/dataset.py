"""Values on a grid, as an xarray `Dataset` and as NetCDF."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from pinnate.results.exports.request import Request, real_parts, require_extra, steps_along, unused
from pinnate.results.storage import replacing

_TENSOR_AXES = (), ("component",), ("row", "column")


def dataset(request: Request) -> Any:
    """Each variable is named by its expression, and has the free coordinates for its first dimensions."""
    xarray = require_extra("netcdf", "xarray")
    axes = {c.name: steps_along(c, count) for c, count in request.counts(request.free).items()}
    at = dict(zip(axes, np.meshgrid(*axes.values(), indexing="ij", sparse=True), strict=True)) | request.fixed
    variables: dict[str, Any] = {}
    taken = {*at, *request.expressions}
    for text in request.expressions:
        values = request.solution.evaluate(text, **at)
        shape = values.shape[len(axes) :]
        tensor = [unused(f"{word}{size}", taken) for word, size in zip(_TENSOR_AXES[len(shape)], shape, strict=True)]
        variables[f"({text})" if text in at else text] = ([*axes, *tensor], values, {"long_name": text})
    return xarray.Dataset(variables, axes | request.fixed, request.summary())


def write(request: Request, path: Path) -> list[Path]:
    """NetCDF has no complex type, and its readers want plain names. `long_name` keeps the expression."""
    require_extra("netcdf", "xarray", "h5netcdf", "h5py")
    whole = dataset(request)
    plain = whole.drop_vars(list(whole.data_vars))
    for variable in whole.data_vars.values():
        for text, values in real_parts(variable.long_name, variable.values):
            plain[unused(_plain(text), {*plain.variables, *whole.dims})] = (variable.dims, values, {"long_name": text})
    # A NUL would end a string of HDF5's.
    plain.attrs = {_plain(k): v.replace("\0", " ") if isinstance(v, str) else v for k, v in whole.attrs.items()}
    # A fill value is for data. The conventions allow none on a coordinate.
    content = io.BytesIO()
    plain.to_netcdf(content, engine="h5netcdf", encoding={name: {"_FillValue": None} for name in plain.coords})
    with replacing(path) as file:
        file.write(content.getbuffer())
    return [path]


def _plain(text: str) -> str:
    name = re.sub(r"\W+", "_", text.replace("-", "_minus_").replace("+", "_plus_"))
    name = re.sub("_+", "_", name).strip("_")[:60] if name != text else text
    return name if name[:1].isalpha() else f"value_{name}"
