"""Puts a chain together: storage, tables, and the addresses of its separately compiled parts."""

from .align.state import prepare_aligner
from .analysis import prepare_analysis
from .bands import prepare_bands, rate_ratio
from .diagnosis import prepare_diagnosis
from .guard import prepare_guard
from .machine.compiler import native_address
from .machine.structs import address_of
from .models.link import MAX_BLOCK, Action, take_action
from .models.parameters import Parameters
from .modes import build_model
from .monitor import prepare_monitor
from .stream import Stream, process_stream
from .suppressor.network import Weights
from .suppressor.stage import build_suppressor, suppress_block

_BYPASS_FADE_SECONDS = 0.02
_HALF_BLOCK_BELOW_HZ = 9000


class Assembly:
    """Owns every struct that the compiled chain points to."""

    def __init__(
        self, rate: int, mode: str, parameters: Parameters | None, weights: Weights | None, delay_ms: float | None
    ) -> None:
        """Without weights there is no suppressor."""
        has_suppressor = weights is not None
        ratio = rate_ratio(rate)
        filter_rate = float(rate * ratio)
        block = MAX_BLOCK // 2 if filter_rate < _HALF_BLOCK_BELOW_HZ else MAX_BLOCK
        self.model = model = build_model(mode, round(filter_rate), block, parameters)
        self.stream = stream = Stream.allocate()
        chain, link = stream.chain, stream.chain.link
        chain.block, chain.model_latency = block, model.latency_samples
        chain.model_address, chain.act_address = address_of(model.state), model.act_address
        chain.is_immediate = model.sample_by_sample and not has_suppressor
        chain.latency = model.latency_samples + (0 if chain.is_immediate else block - 1) + has_suppressor * block
        chain.high_gain.samples[:] = stream.bands.high_gain.samples[:] = 1
        chain.port.chain_address, chain.port.process_address = address_of(stream), native_address(process_stream)
        self.weights, self.suppressor = weights, None
        if weights is not None:
            self.suppressor = build_suppressor(weights, block)
            chain.suppressor_address, chain.suppress_address = (
                address_of(self.suppressor),
                native_address(suppress_block),
            )
        prepare_analysis(chain.analysis, block)
        prepare_aligner(chain.aligner, link, filter_rate, block, delay_ms)
        prepare_monitor(chain.monitor)
        prepare_guard(chain.guard, filter_rate)
        prepare_diagnosis(chain.symptoms, chain.port.report, link, filter_rate)
        take_action(model, link, Action.RESTART)  # spares the first block
        stream.bypass_step = 1 / (_BYPASS_FADE_SECONDS * filter_rate)
        stream.is_split = ratio != 1
        if stream.is_split:
            prepare_bands(stream.bands, ratio, int(chain.latency))
        self.latency_samples = int(stream.bands.latency if stream.is_split else chain.latency)
