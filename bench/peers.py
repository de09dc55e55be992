"""NGSolve on casehard's problem, and the search that gives each peer equal accuracy."""

import netgen.meshing
import ngsolve
import numpy as np

from oracles import graded_bdf2

TIME_ERROR = 1e-3  # %C, at every node


class NGSolve:
    """As oracles.ScikitFem. The sparse Cholesky factor keeps its ordering between steps."""

    def __init__(self, nodes, cells, surface_edges, beta=1.5e-4):
        ngsolve.SetNumThreads(1)
        mesh = netgen.meshing.Mesh(dim=2)
        mesh.AddPoints(np.column_stack([nodes, np.zeros(len(nodes))]))
        for dim, table in ((2, cells), (1, surface_edges)):
            index = mesh.AddRegion(f"region{dim}", dim=dim)
            mesh.AddElements(dim=dim, index=index, data=np.array(table, dtype=np.int32), base=0)
        self.mesh = ngsolve.Mesh(mesh)
        space = ngsolve.H1(self.mesh, order=1)
        u, v = space.TnT()
        self.guess, self.solution = ngsolve.GridFunction(space), ngsolve.GridFunction(space)
        self.kelvin = ngsolve.Parameter(1200)
        energy = (37000 - 6600 * self.guess) / (1.987 * self.kelvin)
        diffusivity = (47 * ngsolve.exp(-1.6 * self.guess - energy)).Compile()

        def form(*terms):
            bilinear = ngsolve.BilinearForm(space, symmetric=True)
            for term in terms:
                bilinear += term
            return bilinear.Assemble()

        self.mass = form(u * v * ngsolve.dx)
        self.system = form(
            diffusivity * ngsolve.grad(u) * ngsolve.grad(v) * ngsolve.dx, beta * u * v * ngsolve.ds
        )
        self.load = ngsolve.LinearForm(beta * v * ngsolve.ds).Assemble()
        self.right = self.load.vec.CreateVector()
        self.inverse = self.system.mat.Inverse(inverse="sparsecholesky")

    def run(self, recipe, core, steps):
        return graded_bdf2(recipe, np.full(len(self.right), core), steps, self._solve)

    def _solve(self, stage, guess, weight, history):
        self.kelvin.Set(stage.celsius + 273.15)
        self.guess.vec.FV().NumPy()[:] = guess
        self.system.Assemble()
        self.system.mat.AsVector().data += weight * self.mass.mat.AsVector()
        self.inverse.Update()
        self.solution.vec.FV().NumPy()[:] = history
        self.right.data = self.mass.mat * self.solution.vec + stage.potential * self.load.vec
        self.solution.vec.data = self.inverse * self.right
        return self.solution.vec.FV().NumPy().copy()


def fewest_steps(run):
    """The fewest steps a stage with which run(steps) keeps within TIME_ERROR."""
    coarse, fine = run(64), run(128)
    converged = fine + (fine - coarse) / 3
    low, high = 2, 64
    while high - low > 1:
        middle = (low + high) // 2
        if np.abs(run(middle) - converged).max() <= TIME_ERROR:
            high = middle
        else:
            low = middle
    return high
