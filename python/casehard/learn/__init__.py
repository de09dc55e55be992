"""scikit-learn estimators. They know nothing of steel."""

from casehard.learn.bpnn import BPNNRegressor
from casehard.learn.lssvm import LSSVMRegressor
from casehard.learn.mean_shift import MeanShift
from casehard.learn.msmabp import MSMABPRegressor
from casehard.learn.onnx_graph import write_onnx
from casehard.learn.process import ProcessRegressor
from casehard.learn.shapley import shapley_values
from casehard.learn.tuned_lssvm import TunedLSSVM

__all__ = [
    "BPNNRegressor",
    "LSSVMRegressor",
    "MSMABPRegressor",
    "MeanShift",
    "ProcessRegressor",
    "TunedLSSVM",
    "shapley_values",
    "write_onnx",
]
