"""Whether data fits a network: `config` reads the network, and `walk` takes the data's shapes through its `layers`."""

from dl4j_dataset._check.model.config import Network, is_model, read_network
from dl4j_dataset._check.model.ends import described_outputs, inputs_of
from dl4j_dataset._check.model.walk import follow, outputs_of

__all__ = ["Network", "described_outputs", "follow", "inputs_of", "is_model", "outputs_of", "read_network"]
