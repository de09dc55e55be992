"""Independent solutions: closed forms, SciPy's method of lines and scikit-fem."""

import numpy as np
import skfem
from scipy.integrate import solve_ivp
from scipy.sparse import diags
from scipy.sparse.linalg import splu
from scipy.special import erfc, erfcx
from skfem.helpers import dot, grad


def semi_infinite(depth, seconds, diffusivity, beta, core, potential):
    """Crank, The Mathematics of Diffusion, Eq. 3.35."""
    spread = np.sqrt(diffusivity * seconds)
    z = depth / (2 * spread)
    share = erfc(z) - np.exp(-(z**2)) * erfcx(z + beta * spread / diffusivity)
    return core + (potential - core) * share


def tibbetts(carbon, celsius):
    return 47 * np.exp(-1.6 * carbon - (37000 - 6600 * carbon) / (1.987 * (celsius + 273.15)))


def agren(carbon, celsius):
    kelvin, y = celsius + 273.15, (carbon / 12.011) / ((100 - carbon) / 55.845)
    activation = (1 / kelvin - 2.221e-4) * (17767 - 26436 * y)
    return 0.453 * (1 + y * (1 - y) * 8339.9 / kelvin) * np.exp(-activation)


def method_of_lines(depth, legs, core, law=tibbetts, **options):
    """Finite volumes in a plate. A leg is (hours, celsius(f), inflow(f, surface)), f from 0 to 1."""
    gaps = np.diff(depth)
    volumes = (np.r_[gaps, 0] + np.r_[0, gaps]) / 2
    options = {"method": "LSODA", "lband": 1, "uband": 1, "rtol": 1e-7, "atol": 1e-8} | options
    if options["method"] != "LSODA":
        del options["lband"], options["uband"]
        options["jac_sparsity"] = diags([1.0, 1.0, 1.0], [-1, 0, 1], shape=(len(depth),) * 2)
    carbon, flux = np.full(len(depth), core), np.zeros(len(depth) + 1)
    for hours, celsius, inflow in legs:

        def rate(seconds, c, total=3600 * hours, celsius=celsius, inflow=inflow):
            inner, outer = c[1:], c[:-1]
            flux[0] = inflow(seconds / total, c[0])
            flux[1:-1] = law((inner + outer) / 2, celsius(seconds / total)) * (outer - inner) / gaps
            return (flux[:-1] - flux[1:]) / volumes

        carbon = solve_ivp(rate, (0, 3600 * hours), carbon, **options).y[:, -1]
    return carbon


def gas_legs(recipe, beta=1.5e-4):
    return [
        (s.hours, lambda _, s=s: s.celsius, lambda _, c, s=s: beta * (s.potential - c))
        for s in recipe.stages
    ]


def graded_bdf2(recipe, carbon, steps, solve):
    """Linearly implicit BDF2, with steps that grow through each stage.

    solve(stage, guess, weight, history) returns C from (weight M + K(guess)) C = M history + load.
    """
    for stage in recipe.stages:
        older, last_step = carbon, np.inf
        for step in np.diff(3600 * stage.hours * np.linspace(0, 1, steps + 1) ** 2):
            ratio = step / last_step
            guess = carbon + ratio * (carbon - older)
            history = ((1 + ratio) * carbon - ratio**2 / (1 + ratio) * older) / step
            weight = (1 + 2 * ratio) / (1 + ratio) / step
            older, carbon, last_step = carbon, solve(stage, guess, weight, history), step
    return carbon


def skfem_mesh(nodes, cells):
    kind = skfem.MeshTri if cells.shape[1] == 3 else skfem.MeshQuad
    return kind(np.ascontiguousarray(nodes.T), np.ascontiguousarray(cells.T))


class ScikitFem:
    """Tibbetts's law in plain Galerkin form: consistent mass, and D at the quadrature points."""

    def __init__(self, mesh, order=1, exposed=None, axisymmetric=False, beta=1.5e-4):
        triangles = isinstance(mesh, skfem.MeshTri)
        linear, quadratic = (
            (skfem.ElementTriP1, skfem.ElementTriP2)
            if triangles
            else (skfem.ElementQuad1, skfem.ElementQuad2)
        )
        element = linear() if order == 1 else quadratic()
        facets = mesh.boundary_facets()
        if exposed is not None:
            facets = facets[exposed(mesh.p[:, mesh.facets[:, facets]].mean(axis=1).T)]
        self.basis = skfem.Basis(mesh, element, intorder=2 * order)
        girth = (lambda w: w.x[0]) if axisymmetric else (lambda w: 1)
        product = skfem.BilinearForm(lambda u, v, w: u * v * girth(w))
        self.mass = product.assemble(self.basis)
        self.transfer = beta * product.assemble(skfem.FacetBasis(mesh, element, facets=facets))
        self.load = self.transfer @ np.ones(self.basis.N)
        self.stiffness = skfem.BilinearForm(lambda u, v, w: w.d * dot(grad(u), grad(v)))
        self.girth = self.basis.global_coordinates()[0] if axisymmetric else 1

    def run(self, recipe, core, steps):
        return graded_bdf2(recipe, np.full(self.basis.N, core), steps, self._solve)

    def _solve(self, stage, guess, weight, history):
        d = self.girth * tibbetts(np.asarray(self.basis.interpolate(guess)), stage.celsius)
        matrix = weight * self.mass + self.transfer + self.stiffness.assemble(self.basis, d=d)
        factors = splu(
            matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
        )
        return factors.solve(self.mass @ history + stage.potential * self.load)

    def at(self, carbon, points):
        return self.basis.probes(np.ascontiguousarray(points.T)) @ carbon


def crossing(depth, carbon, level):
    last = np.flatnonzero(carbon >= level)[-1]
    return np.interp(level, carbon[[last + 1, last]], depth[[last + 1, last]])
