from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import torch

from peers.networks.claspnet import Claspnet
from peers.networks.inflection import Seq2Seq, Transducer
from peers.networks.macwhinney_leinbach import MacWhinneyLeinbach
from peers.networks.network import Network
from peers.networks.production import DualPath, ProdSrn
from peers.networks.training import Trainer
from peers.serving import serve

NETWORKS: dict[str, type[Network[Any, Any]]] = {
    "prod-srn": ProdSrn,
    "dual-path": DualPath,
    "claspnet": Claspnet,
    "macwhinney-leinbach": MacWhinneyLeinbach,
    "seq2seq": Seq2Seq,
    "transducer": Transducer,
}

torch.set_num_threads(1)
# Saturated units and idle Adam moments underflow, which is slow on many processors.
torch.set_flush_denormal(True)
serve(lambda options: Trainer(NETWORKS[sys.argv[1]], options, Path(sys.argv[2])))
